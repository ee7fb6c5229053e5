import { describeProviderContract } from '../contract-suite.js';
import { gcp } from './subject.js';

describeProviderContract(gcp);
