import { z } from 'zod';
import { Child } from './child.js';

const startedLine = z.object({ port: z.number() });

export class OperatorProcess extends Child {
  /** Resolves with the port of its probes and metrics, once its caches are synced. */
  async started(signal?: AbortSignal): Promise<number> {
    const line = await this.until(() => /^.*"msg":"operator started".*\n/m.exec(this.log())?.[0], signal);
    return startedLine.parse(JSON.parse(line)).port;
  }
}
