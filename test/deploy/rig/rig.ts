import { AutoScalingClient } from '@aws-sdk/client-auto-scaling';
import { EC2Client } from '@aws-sdk/client-ec2';
import { EKSClient } from '@aws-sdk/client-eks';
import { setMaxListeners } from 'node:events';
import { existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { CREDENTIALS, DEFAULT_REGION } from './account';
import { RigApp, type AppOptions } from './app';
import { run, spawnTethered, type RunOptions } from './process';
import { awsQuery } from './query';
import type { Fault } from './server/faults';
import { installTools, ROOT, toolEnv } from './tools';

export interface RigOptions {
  /** Files that `kubectl apply` puts in every new cluster, such as CRDs. @default [] */
  readonly manifests?: string[];
  /** Lets a pod use a Pod Identity association at once, as the first release of the library assumed. @default false */
  readonly instantPodIdentity?: boolean;
}

/** One empty AWS account. Each EKS cluster made in it gets a kube-apiserver of its own. */
export class Rig {
  private scratch?: string;
  private readonly stopping = new AbortController();
  private server?: ReturnType<typeof spawnTethered>;
  private endpoints?: { moto: string; standIn: string };

  constructor(private readonly options: RigOptions = {}) {
    setMaxListeners(0, this.stopping.signal);
  }

  /** A scratch folder, removed by `stop()`. */
  get directory() {
    return (this.scratch ??= mkdtempSync(join(tmpdir(), 'eks-headroom-rig-')));
  }

  async start() {
    installTools();
    const settings = JSON.stringify({ manifests: [], ...this.options, directory: this.directory });
    // A process of its own, so that a test may block on a child that calls it.
    const main = join(__dirname, 'server/main.ts');
    this.server = spawnTethered(process.execPath, ['--import', 'tsx', main, settings], { cwd: ROOT, env: toolEnv() });
    const { child, closed } = this.server;
    child.stderr.on('data', (text) => process.stderr.write(text));
    const line = await Promise.race([
      new Promise<string>((resolve) => createInterface(child.stdout).once('line', resolve)),
      closed.then(() => undefined),
    ]);
    if (!line) throw new Error("The rig's servers did not start. Their own message is above.");
    this.endpoints = JSON.parse(line);
    return this;
  }

  /** Ends the servers and whatever still runs against them. */
  async stop() {
    this.stopping.abort();
    await this.server?.stop();
    rmSync(this.directory, { recursive: true, force: true, maxRetries: 5 });
  }

  /** A whole environment for a child process: the tools, and every AWS SDK led to this rig. */
  get env(): Record<string, string> {
    return {
      ...toolEnv(),
      AWS_ACCESS_KEY_ID: CREDENTIALS.accessKeyId,
      AWS_SECRET_ACCESS_KEY: CREDENTIALS.secretAccessKey,
      AWS_REGION: DEFAULT_REGION,
      AWS_ENDPOINT_URL: this.urls.moto,
      AWS_ENDPOINT_URL_EKS: this.urls.standIn,
      AWS_ENDPOINT_URL_SSM: this.urls.standIn,
      KUBECACHEDIR: join(this.directory, 'kube-cache'),
      HELM_CACHE_HOME: join(this.directory, 'helm'),
      HELM_CONFIG_HOME: join(this.directory, 'helm'),
      HELM_DATA_HOME: join(this.directory, 'helm'),
    };
  }

  ec2(region = DEFAULT_REGION) {
    return new EC2Client({ region, credentials: { ...CREDENTIALS }, endpoint: this.urls.moto });
  }

  autoScaling(region = DEFAULT_REGION) {
    return new AutoScalingClient({ region, credentials: { ...CREDENTIALS }, endpoint: this.urls.moto });
  }

  eks(region = DEFAULT_REGION) {
    return new EKSClient({ region, credentials: { ...CREDENTIALS }, endpoint: this.urls.standIn });
  }

  /** Calls IAM, for which the package has no SDK client, and returns the XML. */
  iam(action: string, parameters: Record<string, string> = {}) {
    return awsQuery(this.urls.moto, DEFAULT_REGION, 'iam', { Action: action, Version: '2010-05-08', ...parameters });
  }

  app(options: AppOptions = {}) {
    return new RigApp(options, this.directory, { env: this.env, signal: this.stopping.signal });
  }

  /** Plays AWS publishing a new AMI under an SSM parameter, and a new version of the CNI. */
  async publish(parameter: string, imageId: string, version: string) {
    const post = async (path: string, body: object, headers = {}) => {
      const request = { method: 'POST', body: JSON.stringify(body), headers: { ...headers, connection: 'close' } };
      const response = await fetch(this.urls.standIn + path, request);
      if (!response.ok) throw new Error(await response.text());
    };
    await post('/', { Name: parameter, Value: imageId }, { 'x-amz-target': 'AmazonSSM.PutParameter' });
    await post('/addons/vpc-cni', { version });
  }

  /** Makes the chosen calls fail while `action` runs. */
  async failing<T>(faults: Fault[], action: () => Promise<T>): Promise<T> {
    const set = async (list: Fault[]) => {
      const request = { method: 'POST', body: JSON.stringify(list), headers: { connection: 'close' } };
      await Promise.all([this.urls.moto, this.urls.standIn].map((url) => fetch(`${url}/rig/faults`, request)));
    };
    await set(faults);
    try {
      return await action();
    } finally {
      await set([]);
    }
  }

  /** Runs any program against this rig. `options.env` adds to `env`. */
  run(command: string, args: string[], options: RunOptions = {}) {
    return run(command, args, { signal: this.stopping.signal, ...options, env: { ...this.env, ...options.env } });
  }

  /** The path of a kubeconfig for an active cluster, as an administrator who needs no access entry. */
  kubeconfig(cluster: string) {
    const regions = join(this.directory, 'clusters');
    const paths = (existsSync(regions) ? readdirSync(regions) : []).map((region) =>
      join(regions, region, cluster, 'kubeconfig'),
    );
    const [path, ...others] = paths.filter((each) => existsSync(each));
    if (!path || others.length > 0)
      throw new Error(`The rig does not have exactly one active cluster named ${cluster}.`);
    return path;
  }

  kubectl(cluster: string, args: string[], options: RunOptions = {}) {
    return this.run('kubectl', ['--kubeconfig', this.kubeconfig(cluster), ...args], options);
  }

  /** `kubectl get ... -o json`, parsed. */
  async kubeGet(cluster: string, ...args: string[]): Promise<any> {
    return JSON.parse((await this.kubectl(cluster, ['get', ...args, '-o', 'json'])).stdout);
  }

  private get urls() {
    if (!this.endpoints) throw new Error('The rig has not started: use it inside a test or a hook.');
    return this.endpoints;
  }
}

/** A rig that starts before the tests of the enclosing file or `describe`, and stops after them. */
export function useRig(options?: RigOptions) {
  const rig = new Rig(options);
  beforeAll(() => rig.start(), 300_000);
  afterAll(() => rig.stop(), 60_000);
  return rig;
}
