import { installLoopbackGuard } from '../../src/sandbox/loopback-guard.js';

installLoopbackGuard();
