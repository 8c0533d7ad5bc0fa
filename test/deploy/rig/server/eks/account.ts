import { AutoScalingClient } from '@aws-sdk/client-auto-scaling';
import { DescribeInstancesCommand, EC2Client } from '@aws-sdk/client-ec2';
import { randomUUID } from 'node:crypto';
import { ACCOUNT_ID, CREDENTIALS } from '../../account';
import { awsQuery } from '../../query';
import { Faults } from '../faults';
import type { ApiServer } from '../kubernetes';
import { found, invalid, neverReady } from '../refusal';

export interface Settings {
  readonly moto: string;
  readonly standIn: string;
  readonly etcd: string;
  readonly directory: string;
  readonly manifests: string[];
  readonly instantPodIdentity?: boolean;
}

export interface Call {
  readonly account: Account;
  readonly region: Region;
  readonly body: any;
  readonly query: URLSearchParams;
}

/** By method and path. Each `*` stands for one segment, which the route receives. */
export type Routes = Record<string, (call: Call, ...segments: string[]) => unknown>;

export const now = () => Date.now() / 1000;

/** One page of a List call. Pages are short, so that a caller which ignores `nextToken` is found out. */
export function page(key: string, items: unknown[], query: URLSearchParams) {
  const start = Number(query.get('nextToken') ?? 0);
  const end = start + Math.min(Number(query.get('maxResults') ?? 100), 4);
  return { [key]: items.slice(start, end), ...(end < items.length && { nextToken: String(end) }) };
}

export class Account {
  readonly faults = new Faults();
  private readonly regions = new Map<string, Region>();
  private readonly answered = new Map<unknown, unknown>();
  private last: Promise<unknown> = Promise.resolve();

  constructor(readonly settings: Settings) {}

  region(name: string) {
    if (!this.regions.has(name)) this.regions.set(name, new Region(name, this.settings.moto));
    return this.regions.get(name)!;
  }

  get apiServers() {
    const clusters = [...this.regions.values()].flatMap((region) => [...region.clusters.values()]);
    return clusters.flatMap(({ running }) => running?.api ?? []);
  }

  /** Writes run one at a time, so that a check still holds when its write follows. An SDK's retry does not repeat one. */
  inTurn(write: () => unknown, invocation?: unknown) {
    const result = this.last.then(async () => {
      if (this.answered.has(invocation)) return this.answered.get(invocation);
      const answer = await write();
      if (invocation) this.answered.set(invocation, answer);
      return answer;
    });
    this.last = result.catch(() => {});
    return result;
  }
}

export class Region {
  readonly clusters = new Map<string, Cluster>();
  readonly partition: string;
  readonly ec2: EC2Client;
  readonly autoScaling: AutoScalingClient;

  constructor(
    readonly name: string,
    private readonly moto: string,
  ) {
    this.partition = name.startsWith('cn-') ? 'aws-cn' : name.startsWith('us-gov-') ? 'aws-us-gov' : 'aws';
    this.ec2 = new EC2Client({ region: name, endpoint: moto, credentials: { ...CREDENTIALS } });
    this.autoScaling = new AutoScalingClient({ region: name, endpoint: moto, credentials: { ...CREDENTIALS } });
  }

  arn(resource: string) {
    return `arn:${this.partition}:eks:${this.name}:${ACCOUNT_ID}:${resource}`;
  }

  cluster(name: string) {
    return found(this.clusters.get(name), `cluster named ${name}`);
  }

  /** IAM's XML about a role, percent-decoded. Refuses an ARN that names no role of the account. */
  async role(action: 'GetRole' | 'ListAttachedRolePolicies', arn: string) {
    const ours = arn?.startsWith(`arn:${this.partition}:iam::${ACCOUNT_ID}:role/`);
    const parameters = { Action: action, Version: '2010-05-08', RoleName: arn?.split('/').at(-1) ?? '' };
    const xml = ours && (await awsQuery(this.moto, this.name, 'iam', parameters).catch(() => false as const));
    // Not in EKS's words, on which the provider retries for minutes.
    if (!xml) throw invalid(`${arn} names no role of this account.`);
    return xml.replace(/(%[0-9A-F]{2})+/g, decodeURIComponent);
  }

  /** Refuses a role whose trust policy does not name all of these. */
  async requireTrust(arn: string, ...names: string[]) {
    const role = await this.role('GetRole', arn);
    const missing = names.filter((name) => !new RegExp(`("|&quot;)${name}`).test(role));
    if (missing.length > 0) throw invalid(`The trust policy of ${arn} lacks ${missing.join(' and ')}.`);
  }
}

/** A cluster and all that belongs to it. The maps hold objects in the shapes of the EKS API. */
export class Cluster {
  readonly addons = new Map<string, any>();
  readonly nodeGroups = new Map<string, any>();
  readonly accessEntries = new Map<string, any>();
  /** By principal, then by policy. */
  readonly accessPolicies = new Map<string, Map<string, any>>();
  readonly podIdentities = new Map<string, any>();
  readonly updates = new Map<string, any>();
  /** Add-ons that run without EKS managing them. */
  readonly selfManaged = new Set<string>();
  running?: { api: ApiServer; stop(): void };

  constructor(
    readonly region: Region,
    readonly description: any,
  ) {}

  get name(): string {
    return this.description.name;
  }

  /** The API server. Refuses until the cluster is active. */
  requireActive() {
    if (!this.running) throw neverReady(`Cluster ${this.name} is ${this.description.status}, not ACTIVE.`);
    return this.running.api;
  }

  runs(addon: string) {
    return this.addons.has(addon) || this.selfManaged.has(addon);
  }

  /** Whether an instance carries the cluster's tag. Nothing boots, so that is as near to a node as the rig gets. */
  async hasNode() {
    const Filters = [
      { Name: 'tag-key', Values: [`kubernetes.io/cluster/${this.name}`] },
      { Name: 'instance-state-name', Values: ['running'] },
    ];
    const { Reservations = [] } = await this.region.ec2.send(new DescribeInstancesCommand({ Filters }));
    return Reservations.length > 0 && this.runs('vpc-cni');
  }

  recordUpdate(type: string) {
    const update = { id: randomUUID(), status: 'Successful', type, params: [], createdAt: now(), errors: [] };
    this.updates.set(update.id, update);
    return { update };
  }
}
