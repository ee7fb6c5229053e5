import { describeProviderContract } from '../contract-suite.js';
import { aws } from './subject.js';

describeProviderContract(aws);
