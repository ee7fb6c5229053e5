import type { Front } from '../cloud/front.js';
import { awsFront } from './aws/index.js';
import { azureFront } from './azure/index.js';
import { cloudfleetFront } from './cloudfleet/index.js';
import { gcpFront } from './gcp/index.js';
import { hetznerFront } from './hetzner/index.js';
import { scalewayFront } from './scaleway/index.js';
import { yandexFront } from './yandex/index.js';

export const FRONTS: readonly Front[] = [
  hetznerFront,
  awsFront,
  gcpFront,
  cloudfleetFront,
  yandexFront,
  scalewayFront,
  azureFront,
];
