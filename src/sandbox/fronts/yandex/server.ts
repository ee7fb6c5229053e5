import { type handleUnaryCall, type Metadata, Server, ServerCredentials, status } from '@grpc/grpc-js';
import type { SimulatedCloud } from '../../cloud/cloud.js';
import type { ManagedCluster } from '../../cloud/managed-cluster.js';
import { LostResponse, Refusal } from '../../cloud/refusal.js';
import { Failure, refuse } from './answers.js';
import type { Auth } from './auth.js';
import { PROVIDER } from './catalog.js';
import { clusterRpcs, groupRpcs, otherRpcs, type Rpc } from './services.js';
import { CreateIamTokenResponse, IamTokenServiceService } from './stubs.js';

/** One gRPC server for all of Yandex's services. It takes connections that were accepted elsewhere. */
export function grpcServer(cloud: SimulatedCloud, cluster: ManagedCluster, auth: Auth) {
  const server = new Server();
  for (const rpc of [clusterRpcs, groupRpcs, otherRpcs].flatMap((rpcs) => rpcs(cloud, cluster))) {
    const { definition, answer, access = 'read', subject, handle } = rpc;
    serve(server, definition, (request, metadata) => {
      const authorized = auth.authorized(metadata.get('authorization').join());
      const call = { access, subject: { ...subject?.(request), provider: PROVIDER }, authorized } as const;
      return answer.fromJSON(cloud.call(call, () => handle(request, metadata)));
    });
  }
  serve(server, IamTokenServiceService.create, ({ jwt = '' }: { jwt?: string }) => {
    const granted = auth.exchange(jwt);
    if (!granted) throw new Failure(status.UNAUTHENTICATED, 'JWT signature validation fails');
    return CreateIamTokenResponse.fromJSON(granted);
  });
  return server.createConnectionInjector(ServerCredentials.createInsecure());
}

function serve(
  server: Server,
  definition: Rpc['definition'],
  answer: (request: never, metadata: Metadata) => unknown,
): void {
  const handler: handleUnaryCall<unknown, unknown> = ({ request, metadata }, reply) => {
    try {
      // The same definition decoded it and typed `answer`.
      reply(null, answer(request as never, metadata));
    } catch (error) {
      reply(failureOf(error));
    }
  };
  server.register(definition.path, handler, definition.responseSerialize, definition.requestDeserialize, 'unary');
}

function failureOf(error: unknown): Failure {
  if (error instanceof Failure) return error;
  if (error instanceof Refusal) return refuse(error);
  // Other calls share the connection, so the client is told what it would see if that were dropped.
  if (error instanceof LostResponse) return new Failure(status.UNAVAILABLE, 'Connection dropped');
  return new Failure(status.INTERNAL, `the sandbox failed: ${String(error)}`);
}
