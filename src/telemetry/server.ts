import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

export interface TelemetryOptions {
  /** Undefined is every address, IPv4 and IPv6. */
  host: string | undefined;
  /** 0 picks a free port. */
  port: number;
  metrics: () => Promise<{ contentType: string; body: string }>;
  ready: () => boolean;
}

export interface TelemetryServer {
  port: number;
  close: () => Promise<void>;
}

interface Answer {
  status: number;
  body: string;
  contentType?: string;
}

/** Serves /metrics, /healthz and /readyz. Rejects when the port cannot be bound. */
export async function serveTelemetry(options: TelemetryOptions): Promise<TelemetryServer> {
  const server = createServer((request, response) => {
    void answer(request.url?.split('?')[0], options)
      .catch((): Answer => ({ status: 500, body: 'internal error\n' }))
      .then(({ status, body, contentType = 'text/plain; charset=utf-8' }) => {
        response.writeHead(status, { 'content-type': contentType }).end(body);
      });
  });
  await once(server.listen(options.port, options.host), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

async function answer(path: string | undefined, { metrics, ready }: TelemetryOptions): Promise<Answer> {
  switch (path) {
    case '/metrics':
      return { status: 200, ...(await metrics()) };
    case '/healthz':
      return { status: 200, body: 'ok\n' };
    case '/readyz':
      return ready() ? { status: 200, body: 'ok\n' } : { status: 503, body: 'not ready\n' };
    default:
      return { status: 404, body: 'not found; try /metrics, /healthz or /readyz\n' };
  }
}
