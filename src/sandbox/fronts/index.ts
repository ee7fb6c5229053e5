import type { Front } from '../cloud/front.js';

export const FRONTS: readonly Front[] = [];
