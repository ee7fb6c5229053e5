import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export interface HttpRequest {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: string;
}

export interface HttpAnswer {
  status: number;
  headers?: Record<string, string>;
  /** A string is sent as it is, and anything else as JSON. */
  body?: unknown;
}

export interface HttpServer {
  /** Such as `http://127.0.0.1:41234`. */
  origin: string;
  close(): Promise<void>;
}

/** Serves on a free loopback port. `drop` closes the connection without an answer. */
export async function serveHttp(handle: (request: HttpRequest) => HttpAnswer | 'drop'): Promise<HttpServer> {
  // Clients close idle connections first, so that no request meets a closing one.
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    const respond = (body: string) => {
      const url = new URL(request.url ?? '/', 'http://127.0.0.1');
      const answer = handle({ method: request.method ?? 'GET', url, headers: request.headers, body });
      if (answer === 'drop') return void response.destroy();
      response.writeHead(answer.status, { 'content-type': 'application/json', ...answer.headers });
      response.end(typeof answer.body === 'string' ? answer.body : JSON.stringify(answer.body));
    };
    text(request)
      .then(respond)
      .catch((error: unknown) => response.writeHead(500).end(`the sandbox failed: ${String(error)}`));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
