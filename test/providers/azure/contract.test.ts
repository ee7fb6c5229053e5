import { describeGroupContract } from '../group-contract-suite.js';
import { azure } from './subject.js';

describeGroupContract(azure);
