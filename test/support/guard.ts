import { installLoopbackGuard } from '../../src/sandbox/loopback-guard.js';

installLoopbackGuard();
// The AWS SDK's default chain would end at the instance metadata address.
process.env.AWS_EC2_METADATA_DISABLED = 'true';
