import { parse } from 'yaml';
import { z } from 'zod';
import { caCertHash, type Discovery } from './kubeadm-discovery.js';
import { JoinProblem, type KubeletConfig } from './kubelet-config.js';

const JOIN_CONFIGURATION = '/etc/nodefleet/kubeadm-join.yaml';
const KUBELET_PATCH = '/etc/nodefleet/patches/kubeletconfiguration+merge.yaml';
const JOIN_SCRIPT = '/etc/nodefleet/join.sh';
const NODE_NAME_SCRIPT = '/etc/nodefleet/node-name.sh';

const writtenFile = z.object({ path: z.string(), content: z.string(), encoding: z.literal('b64').optional() });
const cloudConfig = z.object({ write_files: z.array(writtenFile) });
const strings = z.record(z.string(), z.string());
const token = z.string().regex(/^[a-z0-9]{6}\.[a-z0-9]{16}$/, 'expected a bootstrap token');

const discovery = z.union([
  z.object({ bootstrapToken: z.object({ apiServerEndpoint: z.string(), token, caCertHashes: z.array(z.string()) }) }),
  z.object({ file: z.object({ kubeConfigPath: z.string() }), tlsBootstrapToken: token }),
]);

const discoveryFile = z.object({
  clusters: z.tuple([
    z.object({ cluster: z.object({ server: z.string(), 'certificate-authority-data': z.base64() }) }),
  ]),
});

function joinConfiguration<Version extends string>(version: Version, args: z.ZodType<Record<string, string>>) {
  return z.object({
    apiVersion: z.literal(`kubeadm.k8s.io/${version}`),
    kind: z.literal('JoinConfiguration'),
    discovery,
    nodeRegistration: z.object({
      name: z.string().optional(),
      taints: z.array(z.object({ key: z.string(), value: z.string().optional(), effect: z.string() })).default([]),
      kubeletExtraArgs: args.default({}),
    }),
    patches: z.object({ directory: z.string() }).optional(),
  });
}

const argumentList = z
  .array(z.object({ name: z.string(), value: z.string() }))
  .transform((list) => Object.fromEntries(list.map(({ name, value }) => [name, value])));

const anyJoinConfiguration = z.discriminatedUnion('apiVersion', [
  joinConfiguration('v1beta3', strings),
  joinConfiguration('v1beta4', argumentList),
]);

const kubeletPatch = z.object({
  maxPods: z.int().default(110),
  kubeReserved: strings.default({}),
  systemReserved: strings.default({}),
  evictionHard: strings.default({ 'memory.available': '100Mi', 'nodefs.available': '10%' }),
});

/** Reads what cloud-init and `kubeadm join` would. Throws a `JoinProblem` where they would fail. */
export function readKubeadmUserData(
  userData: string,
  hostname: string,
): { kubelet: KubeletConfig; discovery: Discovery } {
  const files = writtenFiles(userData);
  const versionIn = (variable: string) =>
    new RegExp(`^${variable}='(1\\.\\d+)'$`, 'm').exec(files.get(JOIN_SCRIPT) ?? '')?.[1];
  const version = versionIn('KUBERNETES_VERSION');
  if (!version) throw new JoinProblem(`${JOIN_SCRIPT} names no KUBERNETES_VERSION`);
  const kubeadmVersion = versionIn('CONTROL_PLANE_VERSION') ?? version;
  const join = read(JOIN_CONFIGURATION, files.get(JOIN_CONFIGURATION) ?? '', anyJoinConfiguration);
  if (join.apiVersion.endsWith('v1beta4') && Number(kubeadmVersion.slice(2)) < 31) {
    throw new JoinProblem(`kubeadm ${kubeadmVersion} does not know ${join.apiVersion}`);
  }
  const isPatched = join.patches?.directory.replace(/\/$/, '') === '/etc/nodefleet/patches';
  const patch = read(KUBELET_PATCH, (isPatched && files.get(KUBELET_PATCH)) || '{}', kubeletPatch);

  const { name = hostname, taints, kubeletExtraArgs: args } = join.nodeRegistration;
  const labels = (args['node-labels'] ?? '').split(',').filter(Boolean);
  const { 'memory.available': memory = '0', 'nodefs.available': disk = '0' } = patch.evictionHard;
  return {
    discovery: readDiscovery(join.discovery, files),
    kubelet: {
      nodeName: files.has(NODE_NAME_SCRIPT) ? hostname : name,
      labels: Object.fromEntries(labels.map((label) => label.split('=', 2))) as Record<string, string>,
      taints,
      version,
      maxPods: patch.maxPods,
      reserved: [patch.kubeReserved, patch.systemReserved, { memory, 'ephemeral-storage': disk }],
      externalCloudProvider: args['cloud-provider'] === 'external',
    },
  };
}

function writtenFiles(userData: string): Map<string, string> {
  if (!/^#cloud-config\r?\n/.test(userData)) throw new JoinProblem('the user data does not start with #cloud-config');
  const files = read('the user data', userData, cloudConfig).write_files;
  return new Map(
    files.map(({ path, content, encoding }) => [path, Buffer.from(content, encoding && 'base64').toString()]),
  );
}

function readDiscovery(settings: z.infer<typeof discovery>, files: Map<string, string>): Discovery {
  if ('bootstrapToken' in settings) return settings.bootstrapToken;
  const path = settings.file.kubeConfigPath;
  const [{ cluster }] = read(path, files.get(path) ?? '', discoveryFile).clusters;
  return {
    apiServerEndpoint: cluster.server.replace('https://', ''),
    token: settings.tlsBootstrapToken,
    caCertHashes: [caCertHash(Buffer.from(cluster['certificate-authority-data'], 'base64').toString())],
  };
}

function read<T>(name: string, yaml: string, schema: z.ZodType<T>): T {
  let document: unknown;
  try {
    // Both cloud-init and Kubernetes read YAML 1.1, in which an unquoted `no` is not a string.
    document = parse(yaml, { version: '1.1', logLevel: 'error' });
  } catch {
    // The parser's message quotes the text, which holds the join token.
    throw new JoinProblem(`${name} is not valid YAML`);
  }
  const result = schema.safeParse(document);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw new JoinProblem(`${name}: ${issue?.path.join('.') || 'missing or empty'}: ${issue?.message}`);
}
