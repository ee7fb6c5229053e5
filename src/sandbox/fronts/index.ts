import type { Front } from '../cloud/front.js';
import { hetznerFront } from './hetzner/index.js';

export const FRONTS: readonly Front[] = [hetznerFront];
