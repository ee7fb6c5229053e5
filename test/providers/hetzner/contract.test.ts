import { describeProviderContract } from '../contract-suite.js';
import { hetzner } from './subject.js';

describeProviderContract(hetzner);
