import { CreateNodegroupCommand } from '@aws-sdk/client-eks';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import type { AuditResult } from '../../../lib/audit';
import { errors, withCode } from '../../audit/fixtures';
import { cli } from '../../cli/support';
import { Seeder } from './seed';
import { ROOT, seedCluster, seedRole, seedVpc, useRig } from '../rig';

// One cluster, made without Terraform, that gets worse from test to test.
const rig = useRig();
const M5_LARGE = { type: 'm5.large', maxPods: 29, addressesPerEni: 10 };
let seeder: Seeder;
let [roomy, tight, scattered] = ['', '', ''];

/** The real command, as a user whom RBAC knows by this group alone. */
async function audit(group: string, args: string[] = []) {
  const config = parse(readFileSync(rig.kubeconfig('prod'), 'utf8'));
  Object.assign(config.users[0].user, { as: 'auditor', 'as-groups': [group] });
  const KUBECONFIG = join(rig.directory, 'auditor.kubeconfig');
  writeFileSync(KUBECONFIG, stringify(config));
  const command = ['lib/cli/bin.ts', 'audit', '--cluster', 'prod', '--json', ...args];
  const { code, stdout, stderr } = await rig.run('tsx', command, {
    cwd: ROOT,
    env: { KUBECONFIG },
    allowFailure: true,
  });
  if (code === 2) throw new Error(stderr);
  return { code, stderr, result: JSON.parse(stdout) as AuditResult };
}

beforeAll(async () => {
  const { subnetIds } = await seedVpc(rig, '10.0.0.0/16', [
    { zone: 'us-east-1a', cidr: '10.0.255.0/27' },
    { zone: 'us-east-1b', cidr: '10.0.255.32/27' },
    { zone: 'us-east-1a', cidr: '10.0.64.0/18' },
    { zone: 'us-east-1a', cidr: '10.0.1.0/24' },
    { zone: 'us-east-1b', cidr: '10.0.2.0/24' },
  ]);
  [roomy, tight, scattered] = subnetIds.slice(2) as [string, string, string];
  await seedCluster(rig, 'prod', subnetIds.slice(0, 2));
  seeder = new Seeder(rig, 'prod');
  const rbac = /```yaml[^\n]*\n(apiVersion: rbac[^`]+)```/.exec(readFileSync(join(ROOT, 'docs/audit.md'), 'utf8'))![1];
  await rig.kubectl('prod', ['apply', '-f', '-'], { input: rbac });

  const nodeRole = await seedRole(rig, 'node', 'ec2.amazonaws.com', ['AmazonEKSWorkerNodePolicy']);
  const scalingConfig = { minSize: 2, desiredSize: 2, maxSize: 10 };
  const group = { nodegroupName: 'System', nodeRole, subnets: [roomy], instanceTypes: ['m5.large'], scalingConfig };
  const { nodegroup } = await rig.eks().send(new CreateNodegroupCommand({ clusterName: 'prod', ...group }));
  await seeder.nodes(nodegroup!.resources!.autoScalingGroups![0]!.name!, { ...M5_LARGE, enis: 2, pods: 7 });
});
afterAll(() => seeder?.close());

test('a healthy cluster gives no error, and the documented RBAC is enough', async () => {
  const { code, stderr, result } = await audit('eks-headroom-audit');
  expect(withCode(result, 'call-failed')).toEqual([]);
  expect([code, errors(result)]).toEqual([0, []]);
  expect(stderr).toContain('Reading cluster prod in us-east-1');
  expect(result.nodes).toMatchObject(Array(2).fill({ poolAddresses: 18, pods: 7 }));
  expect(result.subnets.find(({ name }) => name === roomy)).toMatchObject({
    freeAddresses: 16_379 - 40,
    holders: { nodes: 40 },
    peakNodes: 12,
  });
});

test('without RBAC it names what is missing, and still plans', async () => {
  const { result } = await audit('nobody');
  expect(withCode(result, 'call-failed').map(({ path }) => path)).toEqual(
    expect.arrayContaining(['list nodes', 'list pods', 'get daemonsets.apps']),
  );
  expect(result.plan!.nodeGroups.system).toMatchObject({ maxNodes: 10, maxPods: 29 });
});

test('it finds a full pool, an exhausted subnet, a fragmented one and a leak, and a snapshot says the same', async () => {
  await seeder.scalingGroup('big', 'x2iedn.4xlarge', roomy, 1, 2);
  await seeder.nodes('big', {
    type: 'x2iedn.4xlarge',
    maxPods: 234,
    enis: 8,
    addressesPerEni: 30,
    pods: 204,
    stuck: 2,
  });
  await seeder.scalingGroup('tight', 'm5.large', tight, 8, 20);
  await seeder.nodes('tight', { ...M5_LARGE, enis: 3, pods: 25 });
  await seeder.scalingGroup('scattered', 'm5.large', scattered, 0, 1);
  for (let block = 1; block <= 14; block += 1) {
    await seeder.eni({ SubnetId: scattered, PrivateIpAddress: `10.0.2.${16 * block + 7}` });
  }
  const leaked = await seeder.eni({ SubnetId: roomy, Description: 'aws-K8S-i-0123456789abcdef0' });

  const file = join(rig.directory, 'snapshot.json');
  const { code, result } = await audit('eks-headroom-audit', ['--save', file]);
  const found = (name: string) => withCode(result, name)[0];
  expect(code).toBe(1);
  expect(found('node-pool-full')).toMatchObject({
    severity: 'error',
    message: expect.stringMatching(/232 attached, 204 pods, 28 unexplained.*cooldown or leak, not subnet size/),
  });
  expect(withCode(result, 'subnet-full')).toMatchObject([
    { path: tight, message: expect.stringContaining('has 11 free') },
  ]);
  expect(result.subnets.find(({ name }) => name === tight)).toMatchObject({ nodes: 8, nodesThatFit: 8, peakNodes: 22 });
  expect(result.subnets.find(({ name }) => name === scattered)).toMatchObject({ freeAddresses: 237, freePrefixes: 0 });
  expect(found('subnet-fragmented')).toMatchObject({ path: scattered, severity: 'info' });
  expect(found('leaked-enis')!.message).toContain(leaked);

  const saved = readFileSync(file, 'utf8');
  for (const secret of ['hunter2', Buffer.from('TOKEN=hunter2').toString('base64'), 'app-'])
    expect(saved).not.toContain(secret);
  expect(JSON.parse((await cli(['audit', '--snapshot', file, '--json'])).stdout)).toEqual(result);
});

test('once prefixes are switched on in aws-node itself, the fragmented subnet is an error', async () => {
  await rig.kubectl('prod', ['set', 'env', 'daemonset/aws-node', '-n', 'kube-system', 'ENABLE_PREFIX_DELEGATION=true']);
  const { result } = await audit('eks-headroom-audit');
  expect(withCode(result, 'subnet-fragmented')).toMatchObject([{ path: scattered, severity: 'error' }]);
  expect(withCode(result, 'maximum-too-high')).toContainEqual(
    expect.objectContaining({ message: expect.stringContaining('/28') }),
  );
});
