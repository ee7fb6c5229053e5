import { Client, credentials, Metadata, type ServiceError } from '@grpc/grpc-js';
import { getOrCreate } from '../../model/collections.js';
import { SECOND } from '../../model/duration.js';
import { callCloud } from '../call.js';
import type { ProviderContext } from '../contract.js';
import { unavailable } from '../errors.js';
import { Limiter } from '../limiter.js';
import { endpointOf } from './endpoints.js';
import { classify } from './errors.js';
import type { Method } from './methods.js';
import { decode, encode } from './protocol.js';

/** Yandex publishes no figure, so this is a cautious one of ours. */
const QUOTA = { burst: 200, perSecond: 20 };

const CHANNEL = {
  'grpc.primary_user_agent': 'nodefleet',
  // As with the other clouds, nothing is repeated behind our back, and no variable sends credentials through a proxy.
  'grpc.enable_retries': 0,
  'grpc.enable_http_proxy': 0,
  'grpc.service_config_disable_resolution': 1,
  'grpc.max_reconnect_backoff_ms': 10 * SECOND,
  // A connection that has died in silence would otherwise take every later call with it.
  'grpc.keepalive_time_ms': 20 * SECOND,
  'grpc.max_receive_message_length': 64 * 2 ** 20,
};

export interface Sending {
  headers?: Record<string, string>;
  write?: boolean;
  urgent?: boolean;
  /** What must not be quoted from the answer. */
  secret: string;
}

const asIs = (bytes: Buffer) => bytes;

/** Unary gRPC calls, over one connection for each service. */
export class Transport {
  readonly limiter: Limiter;
  readonly #context: ProviderContext;
  readonly #clients = new Map<string, Client>();

  constructor(context: ProviderContext) {
    this.#context = context;
    this.limiter = new Limiter(QUOTA, context.quotaFactor);
    context.signal.addEventListener('abort', () => this.#clients.forEach((client) => client.close()), { once: true });
  }

  async call<T>(method: Method<T>, request: object, sending: Sending): Promise<T> {
    const { write = false, urgent } = sending;
    const operation = method.path.replace(/.*\.(\w+)Service\//, '$1.');
    const address = endpointOf(this.#context.endpoints, method.service);
    const call = { cloud: 'Yandex', operation, write, urgent, limiter: this.limiter };
    return callCloud(this.#context, call, async (signal) => {
      const bytes = await send(this.#client(address), method.path, encode(method.request, request), sending, signal);
      const answer = method.schema.safeParse(decode(method.answer, bytes));
      if (answer.success) return answer.data;
      const place = answer.error.issues[0]?.path.join('.');
      throw unavailable(`Yandex's answer to ${operation} is unreadable at ${place}`);
    });
  }

  #client(address: string): Client {
    return getOrCreate(this.#clients, address, () => {
      const { protocol, hostname, port } = new URL(address);
      return protocol === 'http:'
        ? new Client(`${hostname}:${port || 80}`, credentials.createInsecure(), CHANNEL)
        : new Client(`${hostname}:${port || 443}`, credentials.createSsl(), CHANNEL);
    });
  }
}

function send(client: Client, path: string, body: Buffer, sending: Sending, signal: AbortSignal): Promise<Buffer> {
  const metadata = new Metadata();
  for (const [name, value] of Object.entries(sending.headers ?? {})) metadata.set(name, value);
  return new Promise((resolve, reject) => {
    const settle = (error: ServiceError | null, bytes: Buffer = Buffer.alloc(0)) => {
      if (!error) resolve(bytes);
      else if (signal.aborted) reject(signal.reason);
      else reject(classify(error.code, error.details, sending.write ?? false, [sending.secret]));
    };
    const call = client.makeUnaryRequest(`/yandex.cloud.${path}`, asIs, asIs, body, metadata, settle);
    signal.addEventListener('abort', () => call.cancel());
  });
}
