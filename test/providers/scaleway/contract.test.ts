import { describeGroupContract } from '../group-contract-suite.js';
import { scaleway } from './subject.js';

describeGroupContract(scaleway);
