import { z } from 'zod';
import { providerName } from './clouds/index.js';
import { longText, shortText, time } from './status.js';

export const MOST_SET_ASIDES = 100;
export const MOST_POOLS_NAMED = 32;

const part = (what: string) => shortText.optional().describe(`The ${what} that it covers. Absent: all.`);

export const setAsideStatus = z.object({
  provider: providerName.describe('The cloud.'),
  instanceType: part('type'),
  family: part('family'),
  region: part('region'),
  zone: part('zone'),
  capacityType: part('capacity type'),
  pools: z.array(shortText).max(MOST_POOLS_NAMED).optional().describe('The pools that it holds for. Absent: all.'),
  reason: shortText.describe('Why, as a word for programs.'),
  message: longText.describe("The cloud's own error."),
  until: time.describe('When it is tried again.'),
});
export type SetAsideStatus = z.infer<typeof setAsideStatus>;
