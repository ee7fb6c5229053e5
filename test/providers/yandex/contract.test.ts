import { describeGroupContract } from '../group-contract-suite.js';
import { yandex } from './subject.js';

describeGroupContract(yandex);
