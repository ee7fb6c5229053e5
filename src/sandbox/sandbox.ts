import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { SECOND } from '../model/duration.js';
import { createLogger } from '../telemetry/logger.js';
import type { CatalogRow } from './cloud/catalog.js';
import { SimulatedCloud } from './cloud/cloud.js';
import { installCrds, installOperatorAccount, resembleK3s, resembleKubeadm } from './cluster-setup.js';
import { ControlPlane } from './control-plane/control-plane.js';
import { claimDirectory, pathsIn, type Paths } from './directory.js';
import { OPERATOR_NAMESPACE, sandboxEnv, sandboxVariables, writeCommands, writeEnvFile } from './environment.js';
import { FRONTS } from './fronts/index.js';
import { firstBoot } from './kubelets/first-boot.js';
import { Kubelets } from './kubelets/kubelets.js';
import { OperatorProcess } from './operator-process.js';
import { findPrograms } from './programs/find.js';
import { serveRemoteControl } from './remote-control.js';

export interface SandboxOptions {
  dir: string;
  /** The command that runs the CLI. */
  nodefleet: readonly [string, ...string[]];
  env: NodeJS.ProcessEnv;
  progress: (line: string) => void;
  binDir?: string | undefined;
  /** Default: every front's own rows. */
  catalog?: readonly CatalogRow[] | undefined;
  bootDelayMs?: number | undefined;
  heartbeatMs?: number | undefined;
  unthrottled?: boolean | undefined;
  /** The audit log also holds each write's request and answer, Secrets included. */
  auditBodies?: boolean;
  /** Aborts the start. */
  signal?: AbortSignal;
}

export interface OperatorOptions {
  args?: readonly string[];
  env?: NodeJS.ProcessEnv;
  /** The name of its log file, without the extension. */
  name?: string;
}

export interface Sandbox {
  paths: Paths;
  /** The environment of a shell that has sourced the env file. */
  env: NodeJS.ProcessEnv;
  cloud: SimulatedCloud;
  controlPlane: ControlPlane;
  /** Aborts when the sandbox stops, or with the error when a part of the control plane crashes. */
  ended: AbortSignal;
  spawnOperator(options?: OperatorOptions): OperatorProcess;
  stop(): Promise<void>;
}

type Cleanup = () => unknown;

/** Resolves once pods can be created. It starts no operator, and leaves nothing running when it fails. */
export async function startSandbox(options: SandboxOptions): Promise<Sandbox> {
  const ending = new AbortController();
  const cleanups: Cleanup[] = [];
  let stopped: Promise<void> | undefined;
  async function cleanUp(): Promise<void> {
    ending.abort();
    for (const cleanup of cleanups.toReversed()) await cleanup();
  }
  const stop = () => (stopped ??= cleanUp());
  try {
    return { ...(await assemble(options, ending, (cleanup) => cleanups.push(cleanup))), ended: ending.signal, stop };
  } catch (error) {
    // A crash is the cause of whatever failed after it.
    const cause: unknown = ending.signal.aborted ? ending.signal.reason : error;
    await stop();
    throw cause;
  }
}

async function assemble(options: SandboxOptions, ending: AbortController, atStop: (cleanup: Cleanup) => void) {
  const { nodefleet, heartbeatMs = 10 * SECOND, catalog = FRONTS.flatMap((front) => front.catalog) } = options;
  const signal = AbortSignal.any([ending.signal, ...(options.signal ? [options.signal] : [])]);
  const paths = pathsIn(options.dir);

  const cloud = new SimulatedCloud({ ...options, catalog });
  atStop(() => cloud.close());
  const remoteControl = await serveRemoteControl(cloud);
  atStop(() => remoteControl.close());
  atStop(await claimDirectory(paths, Number(new URL(remoteControl.origin).port)));
  const programs = await findPrograms({ ...options, signal });

  const onCrash = (error: Error) => ending.abort(error);
  const controlPlane = await ControlPlane.prepare({ ...options, paths, programs, heartbeatMs, signal, onCrash });
  atStop(() => controlPlane.stop());
  controlPlane.startEtcd();
  await controlPlane.startApiServer();

  const { endpoints, secrets, identities } = await startFronts(cloud, atStop);
  const client = controlPlane.client('sandbox');
  const version = await client.serverVersion();
  const [operatorToken] = await Promise.all([
    installOperatorAccount(client, secrets),
    installCrds(client),
    resembleKubeadm(client, controlPlane.ca, version),
    resembleK3s(client),
    controlPlane.startControllers(),
  ]);
  controlPlane.writeKubeconfig(paths.operatorKubeconfig, operatorToken, OPERATOR_NAMESPACE);

  const kubeletClient = controlPlane.client('kubelets');
  const write = (line: string) => ending.signal.aborted || appendFileSync(join(paths.logs, 'kubelets.log'), line);
  const logger = createLogger('info', { write });
  const boot = firstBoot(kubeletClient, controlPlane.ca, version);
  void new Kubelets({ cloud, client: kubeletClient, logger, version, heartbeatMs, join: boot }).run(ending.signal);

  const variables = { ...sandboxVariables(paths, endpoints, cloud.unthrottled), ...identities };
  const env = sandboxEnv(options.env, paths, variables);
  writeCommands(paths, programs, nodefleet);
  writeEnvFile(paths, variables);

  function spawnOperator({ args = [], env: overrides, name = 'operator' }: OperatorOptions = {}): OperatorProcess {
    ending.signal.throwIfAborted();
    const operator = new OperatorProcess({
      name,
      command: [...nodefleet, 'operator', ...args],
      env: { ...env, ...overrides },
      logFile: join(paths.logs, `${name}.log`),
    });
    atStop(() => operator.stop(3 * SECOND));
    return operator;
  }
  return { paths, env, cloud, controlPlane, spawnOperator };
}

async function startFronts(cloud: SimulatedCloud, atStop: (cleanup: Cleanup) => void) {
  const endpoints: Record<string, string> = {};
  const secrets: Record<string, Record<string, string>> = {};
  const identities: Record<string, string> = {};
  for (const front of FRONTS) {
    const running = await front.start(cloud);
    atStop(() => running.close());
    Object.assign(endpoints, running.endpoints);
    Object.assign(identities, running.env);
    secrets[front.provider] = running.secret;
    cloud.calls[front.provider] = { reads: 0, writes: 0 };
  }
  return { endpoints, secrets, identities };
}
