import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';

/**
 * Free ports for programs that cannot pick their own. They lie below the range that the kernel hands out,
 * so that no outgoing connection takes one before its program binds it, or while it restarts.
 */
export async function freePorts<Name extends string>(names: readonly Name[]): Promise<Record<Name, number>> {
  const ports = new Set<number>();
  while (ports.size < names.length) {
    const port = randomInt(12_000, 32_000);
    if (await isFree(port)) ports.add(port);
  }
  return Object.fromEntries(names.map((name, index) => [name, [...ports][index]])) as Record<Name, number>;
}

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const server = createServer();
    server.once('error', (error: NodeJS.ErrnoException) =>
      error.code === 'EADDRINUSE' ? resolve(false) : reject(error),
    );
    server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)));
  });
}
