import { SetDesiredCapacityCommand } from '@aws-sdk/client-auto-scaling';
import { CreateAddonCommand } from '@aws-sdk/client-eks';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, seedCluster, seedVpc, useRig, type RigApp } from './rig';
import { guardSays } from './support/guard';
import { nodeConfigIn, ReadBack } from './support/read-back';

// examples/existing-stack as it stands, on a VPC and a cluster made without Terraform. The tests are steps, in order.
const rig = useRig();
const aws = new ReadBack(rig, 'shared');
const CNI_VERSION = 'v1.22.1-eksbuild.1';
let app: RigApp;
let subnets: string[];
let small: string;
let before: object;

beforeAll(async () => {
  const { subnetIds } = await seedVpc(rig, '172.31.0.0/16', [
    { zone: 'us-east-1a', cidr: '172.31.0.0/20' },
    { zone: 'us-east-1b', cidr: '172.31.16.0/20' },
    { zone: 'us-east-1b', cidr: '172.31.32.0/22' },
  ]);
  [subnets, small] = [subnetIds.slice(0, 2), subnetIds[2]!];
  await seedCluster(rig, 'shared', subnets);
  const request = { clusterName: 'shared', resolveConflicts: 'OVERWRITE' as const };
  await aws.eks.send(new CreateAddonCommand({ ...request, addonName: 'vpc-cni', addonVersion: CNI_VERSION }));
  await aws.eks.send(new CreateAddonCommand({ ...request, addonName: 'eks-pod-identity-agent' }));
  before = await aws.leftovers();
  app = rig.app({ main: 'examples/existing-stack/main.ts', env: { TF_VAR_subnet_a: subnets[0]! } });
});

test('a subnet that is too small stops the plan, with its size and the size that would do', async () => {
  app.env.TF_VAR_subnet_b = small;
  await app.synth();
  await app.init();
  const { code, stderr } = await app.terraform(['plan', '-no-color', '-input=false'], undefined, {
    allowFailure: true,
  });
  const message = stderr.replace(/\s+/g, ' ');
  expect(code).toBe(1);
  // 50 full m6i.large hold 1,500 addresses: more than a /22 has, and with an upgrade's nodes still less than a /21.
  expect(message).toContain(`${small} (172.31.32.0/22) has 1019 usable addresses`);
  expect(message).toContain('a /21 or larger');
  expect(message).not.toContain(subnets[0]);
});

test('with room, the group lands in the given subnets and joins the existing cluster', async () => {
  app.env.TF_VAR_subnet_b = subnets[1]!;
  await app.deploy();
  const groups = await aws.groups('batch');
  expect(groups.map((group) => [group.VPCZoneIdentifier, group.MaxSize])).toEqual(subnets.map((id) => [id, 50]));
  const { endpoint } = await aws.cluster();
  const cluster = { name: 'shared', apiServerEndpoint: endpoint, cidr: '10.100.0.0/16' };
  expect(nodeConfigIn(groups[0]!.userData).cluster).toMatchObject(cluster);
  expect(await aws.readyReplicas('cluster-autoscaler')).toBe(1);
});

test('the add-on is adopted: it gets the warm targets and keeps its version', async () => {
  const { addonVersion, values } = await aws.addon('vpc-cni');
  expect(addonVersion).toBe(CNI_VERSION);
  expect(Number(values.env.WARM_IP_TARGET)).toBeGreaterThan(0);
  expect(Number(values.env.MINIMUM_IP_TARGET)).toBeGreaterThanOrEqual(6);
});

test('a second plan is empty', async () => {
  expect(await app.changes()).toEqual([]);
});

test('for a NodeGroup used alone, the guard reads the size of a subnet that is only a variable', async () => {
  const { AutoScalingGroupName } = (await aws.groups('batch'))[0]!;
  await aws.autoScaling.send(new SetDesiredCapacityCommand({ AutoScalingGroupName, DesiredCapacity: 8 }));
  const main = join(app.directory, 'edited.ts');
  const edited = rig.app({ main, project: app.directory, env: app.env });
  const source = readFileSync(join(ROOT, 'examples/existing-stack/main.ts'), 'utf8');
  const stops = (...edits: [string, string][]) => {
    writeFileSync(
      main,
      edits.reduce((text, edit) => text.replaceAll(...edit), source),
    );
    return guardSays(edited);
  };
  // 64 nodes of 60 IPs and two more for an upgrade leave 131 of a /20's 4,091. The 8 old ones can take 240.
  const larger = await stops(['m6i.large', 'm6i.xlarge'], ['maxNodes: 100', 'maxNodes: 128']);
  expect(larger.names).toEqual(['overfill 172.31.0.0/20']);
  const renamed = await stops(['{ batch:', '{ jobs:'], ["'batch', dependsOn", "'jobs', dependsOn"]);
  expect(renamed.names).toEqual(['remove batch in us-east-1a', 'remove batch in us-east-1b']);
  await app.synth();
});

test('destroy takes only what the stack added, and aws-node keeps running', async () => {
  await app.destroy();
  expect(await aws.leftovers()).toEqual(before);
  const { items } = await rig.kubeGet('shared', 'daemonsets,deployments', '-n', 'kube-system');
  expect(items.map((item: any) => item.metadata.name)).toEqual(['aws-node']);
});
