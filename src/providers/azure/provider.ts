import { z } from 'zod';
import { groupBy } from '../../model/collections.js';
import { SECOND } from '../../model/duration.js';
import type { CloudCluster, Group, GroupRef, Member, NodeSettings } from '../../model/group.js';
import type { Catalog } from '../../model/offering.js';
import { ProviderError } from '../../model/provider-error.js';
import type { Accepted, GroupProvider, GroupSpec, ProviderContext } from '../contract.js';
import { LookupCache } from '../lookup-cache.js';
import { AKS_VERSION, Api, ifMissing, type Request } from './api.js';
import { CatalogReader } from './catalog.js';
import { lateFailure } from './errors.js';
import { clusterOf, groupOf, memberOf } from './mapping.js';
import { changedSettings, newPool, samePool } from './settings.js';
import * as wire from './wire.js';

const WITH_STATE = { 'api-version': '2024-07-01', $expand: 'instanceView' };

export class AzureProvider implements GroupProvider {
  readonly #api: Api;
  readonly #catalog: CatalogReader;
  readonly #cluster: string;
  readonly #recentCluster = new LookupCache<wire.Cluster>(10 * SECOND);
  #location: string | undefined;

  constructor(context: ProviderContext) {
    this.#api = new Api(context);
    this.#cluster = context.accounts.azure?.clusterId ?? '';
    this.#catalog = new CatalogReader(this.#api, this.#cluster.split('/', 3).join('/'));
  }

  async offerings(): Promise<Catalog> {
    return this.#catalog.read(await this.#region());
  }

  async cluster(): Promise<CloudCluster> {
    return clusterOf(await this.#readCluster());
  }

  async groups(): Promise<Group[]> {
    const region = await this.#region();
    const pools = await this.#api.list(this.#read('pools.list', `${this.#cluster}/agentPools`, wire.pageOf(wire.pool)));
    return pools.map((pool) => groupOf(pool, region));
  }

  async getGroup({ name }: GroupRef): Promise<Group | 'gone'> {
    const pool = await this.#unlessGone(this.#api.call(this.#read('pools.get', this.#path(name), wire.pool)));
    return pool ? groupOf(pool, await this.#region()) : 'gone';
  }

  async members({ name }: Group): Promise<Member[]> {
    const request = this.#read('machines.list', this.#path(name, 'machines'), wire.pageOf(wire.machine));
    const machines = (await this.#unlessGone(this.#api.list(request))) ?? [];
    const members: Member[] = [];
    for (const [path, ofScaleSet] of groupBy(machines, ({ properties }) =>
      properties.resourceId.replace(/\/[^/]+$/, ''),
    )) {
      const listed = await this.#api
        .list(this.#compute('vms.list', path, wire.pageOf(wire.virtualMachine)))
        .catch(ifMissing);
      const vms = new Map(listed?.map((vm) => [vm.id.toLowerCase(), vm]));
      for (const machine of ofScaleSet) {
        const vm = vms.get(machine.properties.resourceId.toLowerCase()) ?? (await this.#readVm(machine));
        if (vm) members.push(memberOf(machine, vm));
      }
    }
    return members;
  }

  async getMember({ name }: Group, id: string): Promise<Member | 'gone'> {
    const request = this.#read('machines.get', this.#path(name, 'machines', id), wire.machine);
    const machine = await this.#unlessGone(this.#api.call(request));
    const vm = machine && (await this.#readVm(machine));
    return machine && vm ? memberOf(machine, vm) : 'gone';
  }

  async createGroup(spec: GroupSpec): Promise<Accepted> {
    return this.#put(spec.name, newPool(spec), { 'if-none-match': '*' });
  }

  async resize(fresh: Group, count: number): Promise<Accepted> {
    const pool = sourceOf(fresh);
    return this.#put(fresh.name, { ...samePool(pool), count }, unchanged(pool));
  }

  async update(fresh: Group, settings: NodeSettings): Promise<Accepted> {
    const pool = sourceOf(fresh);
    return this.#put(fresh.name, { ...samePool(pool), ...changedSettings(pool, settings) }, unchanged(pool));
  }

  remove({ name }: Group, drained: readonly Member[]): Promise<Accepted> {
    return this.#write({
      operation: 'machines.delete',
      limiter: this.#api.budgets.removals,
      method: 'POST',
      path: this.#path(name, 'deleteMachines'),
      body: { machineNames: drained.map(({ id }) => id) },
    });
  }

  async deleteGroup(fresh: Group): Promise<Accepted> {
    const accepted = await this.#unlessGone(
      this.#write({
        operation: 'pools.delete',
        limiter: this.#api.budgets.removals,
        method: 'DELETE',
        path: this.#path(fresh.name),
        headers: unchanged(sourceOf(fresh)),
      }),
    );
    this.#api.budgets.forget(fresh.name);
    return accepted ?? {};
  }

  async outcome(url: string): Promise<'running' | 'done' | ProviderError> {
    const limiter = this.#api.budgets.operations;
    const read = this.#api.call({ operation: 'operations.get', limiter, path: url, schema: wire.operation });
    // Of an operation that has expired or that we may not read, the pool's own state tells enough.
    const { status = 'Succeeded', error } =
      (await read.catch((failure: ProviderError) => {
        if (failure.kind !== 'credentials' && failure.kind !== 'invalid') throw failure;
      })) ?? {};
    if (status === 'Succeeded') return 'done';
    if (status !== 'Failed' && status !== 'Canceled') return 'running';
    return lateFailure(error ?? { code: status, message: 'the operation did not finish' });
  }

  async #readCluster(): Promise<wire.Cluster> {
    const request = this.#read('cluster.get', this.#cluster, wire.cluster);
    const cluster = await this.#api.call({ ...request, limiter: this.#api.budgets.cluster });
    this.#location = cluster.location.toLowerCase();
    return cluster;
  }

  /** A pool does not say where it is. */
  async #region(): Promise<string> {
    return this.#location ?? (await this.#confirmCluster()).location.toLowerCase();
  }

  #confirmCluster(): Promise<wire.Cluster> {
    return this.#recentCluster.get('', () => this.#readCluster());
  }

  /** A cluster that cannot be found gives the same 404 as a pool or machine that has gone. */
  async #unlessGone<T>(call: Promise<T>): Promise<T | undefined> {
    const found = await call.catch(ifMissing);
    if (found === undefined) await this.#confirmCluster();
    return found;
  }

  #readVm({ properties }: wire.Machine): Promise<wire.VirtualMachine | undefined> {
    return this.#api.call(this.#compute('vms.get', properties.resourceId, wire.virtualMachine)).catch(ifMissing);
  }

  #path(...segments: string[]): string {
    return `${this.#cluster}/agentPools/${segments.map(encodeURIComponent).join('/')}`;
  }

  #read<T>(operation: string, path: string, schema: z.ZodType<T>): Request<T> {
    return { operation, path, schema, query: AKS_VERSION, limiter: this.#api.budgets.poolReads };
  }

  #compute<T>(operation: string, path: string, schema: z.ZodType<T>): Request<T> {
    return { operation, path, schema, query: WITH_STATE, limiter: this.#api.budgets.compute };
  }

  #put(name: string, properties: object, headers: Record<string, string>): Promise<Accepted> {
    const limiter = this.#api.budgets.putsOn(name);
    return this.#write({
      operation: 'pools.put',
      limiter,
      method: 'PUT',
      path: this.#path(name),
      headers,
      body: { properties },
    });
  }

  async #write(request: Omit<Request<unknown>, 'schema'>): Promise<Accepted> {
    const accepted: Accepted = {};
    const onHeaders = (headers: Headers) => (accepted.operation = headers.get('azure-asyncoperation') ?? undefined);
    await this.#api.call({ ...request, query: AKS_VERSION, schema: z.unknown(), onHeaders });
    return accepted;
  }
}

const sourceOf = ({ source }: Group) => wire.pool.parse(source);

const unchanged = ({ properties: { eTag } }: wire.Pool): Record<string, string> => (eTag ? { 'if-match': eTag } : {});
