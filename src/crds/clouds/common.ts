import { z } from 'zod';

export const enabled = z
  .boolean()
  .optional()
  .describe('False stops launches on this cloud and keeps managing what exists. Default: true.');
