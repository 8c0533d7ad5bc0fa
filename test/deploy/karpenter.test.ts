import { DescribeNatGatewaysCommand, DescribeSubnetsCommand } from '@aws-sdk/client-ec2';
import { ListNodegroupsCommand, ListPodIdentityAssociationsCommand } from '@aws-sdk/client-eks';
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasReference, referenceTest } from '../support/reference';
import { serveKarpenterCharts } from './karpenter/charts';
import { seedRole, seedVpc, useRig, waitUntil, type RigApp } from './rig';

// The tests share the example's cluster, in order. The CRDs and the API server are real; the controller is not.
const rig = useRig();
const clusterName = 'elastic';
const SCRIPT = '#!/bin/bash\necho "{{ .Values }} ${HOME} %{ if } $(id) <no value>" \'\\n\'\n---\nkind: Secret';
const QUOTED = 'a "quoted" \\ ${value}';
const UNATTENDED = ['-auto-approve', '-input=false', '-no-color', '-parallelism=30'];
let example: RigApp;
let existing: RigApp;
let charts: Awaited<ReturnType<typeof serveKarpenterCharts>> | undefined;

beforeAll(async () => {
  if (!hasReference) return;
  charts = await serveKarpenterCharts(rig.directory);
  const first = rig.app({ main: 'examples/karpenter/main.ts', env: { KARPENTER_CHARTS: charts.url } });
  await first.synth();
  // As when a pipeline synthesises in one place and applies in another.
  example = rig.app();
  renameSync(join(first.directory, 'cdktf.out'), join(example.directory, 'cdktf.out'));
});
afterAll(() => charts?.close());

async function byName(kind: string): Promise<Record<string, any>> {
  const { items } = await rig.kubeGet(clusterName, kind);
  return Object.fromEntries(items.map((item: any) => [item.metadata.name, item]));
}

const controllerValues = async () =>
  JSON.parse((await rig.kubeGet(clusterName, 'configmap/karpenter', '-n', 'kube-system')).data.values);

/** What Helm sent, by kind and name. The API server drops a field that it does not know, and says nothing. */
async function expectNothingDropped(app: RigApp) {
  const releases = (await app.state()).values.root_module.resources.filter(
    ({ type, values }: any) => type === 'helm_release' && values.name.startsWith('eks-headroom-'),
  );
  const [pools, classes] = await Promise.all([byName('nodepools'), byName('ec2nodeclasses')]);
  const sent = releases.flatMap(({ values }: any) =>
    values.values.flatMap((text: string) => Object.entries(JSON.parse(text).pools ?? {})),
  );
  expect(sent.length).toBeGreaterThan(0);
  for (const [name, { nodePool = {}, nodeClass }] of sent) {
    expect(pools[name]).toMatchObject(nodePool);
    expect(classes[name]).toMatchObject(nodeClass);
  }
}

async function prepareExisting() {
  const layout = ['node', 'pod'].flatMap((role, block) =>
    ['a', 'b'].map((letter, at) => ({
      role,
      zone: `us-east-1${letter}`,
      cidr: `10.9.${block * 128 + at * 64}.0/18`,
    })),
  );
  const { subnetIds } = await seedVpc(rig, '10.9.0.0/16', layout);
  await seedRole(rig, 'their-karpenter', 'pods.eks.amazonaws.com');
  const input = {
    subnets: layout.map((subnet, at) => ({ ...subnet, id: subnetIds[at] })),
    roleName: 'their-karpenter',
    nodeRoleArn: await seedRole(rig, 'their-nodes', 'ec2.amazonaws.com'),
    script: SCRIPT,
  };
  const env = { INPUT: JSON.stringify(input), TF_VAR_groups: '["sg-1", "sg-2"]', TF_VAR_quoted: QUOTED };
  const app = rig.app({ main: 'test/deploy/karpenter/existing.ts', env });
  await app.synth();
  await app.init();
  return app;
}

referenceTest("a new cluster's Terraform plan shows the pools and their limits", async () => {
  const { resource_changes } = await example.plan();
  const { change } = resource_changes.find((each: any) => each.change.after?.name === 'eks-headroom-batch');
  const { nodePool, nodeClass } = JSON.parse(change.after.values[0]).pools['batch-main'];
  expect(nodePool.spec.limits).toEqual({ cpu: '160', memory: '640Gi' });
  expect(nodePool.metadata.annotations['eks-headroom/expected-pods']).toBe('8');
  expect(nodeClass.spec.kubelet).toEqual({});
});

referenceTest('the example deploys from a moved cdktf.out in one apply, and a second plan is empty', async () => {
  [existing] = await Promise.all([prepareExisting(), example.terraform(['apply', ...UNATTENDED, 'rig.tfplan'])]);
  const classes = await byName('ec2nodeclasses');
  expect(Object.keys(classes)).toEqual(['batch-main', 'services-main']);
  const { spec } = classes['services-main'];
  expect((await byName('nodepools'))['services-main'].spec).toMatchObject({
    limits: { cpu: '300' },
    disruption: { budgets: [{ nodes: '10%' }, { nodes: '1' }, { nodes: '0', duration: '8h' }] },
    template: { spec: { expireAfter: '720h' } },
  });
  expect(spec.connectionTracking).toEqual({ tcpEstablishedTimeout: 10800, udpStreamTimeout: 180, udpTimeout: 30 });
  const SubnetIds = spec.subnetSelectorTerms.map(({ id }: any) => id);
  const { Subnets } = await rig.ec2().send(new DescribeSubnetsCommand({ SubnetIds }));
  expect(Subnets!.map((subnet) => subnet.CidrBlock).sort()).toEqual(['10.0.0.0/18', '10.0.128.0/18', '10.0.64.0/18']);
  expect(await rig.iam('GetInstanceProfile', { InstanceProfileName: spec.instanceProfile })).toContain('-services-');

  const { settings } = await controllerValues();
  expect(settings).toMatchObject({ clusterName, interruptionQueue: expect.stringMatching(/^elastic-karpenter-\w+$/) });
  const [changes] = await Promise.all([example.changes(), expectNothingDropped(example)]);
  expect(changes).toEqual([]);
});

referenceTest(
  'beside a running Karpenter, the API server accepts every OS and IP mode, with text unchanged',
  async () => {
    // With custom networking and a trunk, a class without maxPods needs a controller that reserves two ENIs.
    const kubectl = (...args: string[]) => rig.kubectl(clusterName, args);
    await kubectl('create', 'deployment', 'theirs', '--image=none', '--replicas=0');
    await kubectl('label', 'deployment/theirs', 'app.kubernetes.io/name=karpenter');
    await kubectl('set', 'env', 'deployment/theirs', 'RESERVED_ENIS=1');
    await expect(existing.terraform(['apply', ...UNATTENDED])).rejects.toThrow(/runs\s+with\s+reservedENIs\s+1/);
    await kubectl('set', 'env', 'deployment/theirs', 'RESERVED_ENIS=2');
    await existing.terraform(['apply', '-refresh=false', ...UNATTENDED]);
    await expectNothingDropped(existing);

    const [pools, classes] = await Promise.all([byName('nodepools'), byName('ec2nodeclasses')]);
    // An m5.large has 3 interfaces of 10 addresses. Windows uses one; a trunk and custom networking take one each.
    expect(Object.keys(pools).filter((name) => !/^(batch|services)-/.test(name))).toEqual([
      ...['custom-al2023-main', 'custom-bottlerocket-pods11', 'ipv6-al2023-pods110', 'ipv6-bottlerocket-pods110'],
      ...['prefix-al2023-pods110', 'prefix-bottlerocket-pods110', 'prefix-windows-pods110'],
      ...['secondary-al2023-pods29', 'secondary-bottlerocket-pods29', 'secondary-windows-pods9'],
    ]);
    const { spec } = classes['secondary-al2023-pods29'];
    expect(spec.userData).toContain(`\n\n${SCRIPT}\n# ${QUOTED}\n`);
    expect(spec.tags).toEqual({ team: 'no', 'cost centre': '1e3' });
    expect(spec.securityGroupSelectorTerms.slice(1)).toEqual([{ id: 'sg-1' }, { id: 'sg-2' }]);
    expect(pools['secondary-al2023-pods29'].spec.template).toMatchObject({
      metadata: { labels: { on: 'yes', version: '1.10', empty: '' } },
      spec: { taints: [{ key: 'example.com/a' }, { key: 'b', value: '007' }] },
    });
  },
);

referenceTest('CRDs that would drop the timeouts stop the apply, and the pools can still be destroyed', async () => {
  const path = '/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/connectionTracking';
  const patch = JSON.stringify([{ op: 'remove', path }]);
  await rig.kubectl(clusterName, ['patch', 'crd/ec2nodeclasses.karpenter.k8s.aws', '--type=json', '-p', patch]);
  const changed = existing.terraform(['apply', '-refresh=false', '-var=quoted=changed', ...UNATTENDED]);
  await expect(changed).rejects.toThrow(/lack\s+connectionTracking/);

  await existing.terraform(['destroy', '-refresh=false', ...UNATTENDED]);
  expect(Object.keys(await byName('nodepools'))).toHaveLength(2);
});

referenceTest("destroy waits for a class's finalizer while the controller, its IAM and the network exist", async () => {
  const setFinalizers = (finalizers: string[]) =>
    rig.kubectl(clusterName, [
      'patch',
      'ec2nodeclass/batch-main',
      '--type=merge',
      '-p',
      JSON.stringify({ metadata: { finalizers } }),
    ]);
  // As the controller does until the class's last node has gone.
  await setFinalizers(['karpenter.k8s.aws/termination']);
  const { instanceProfile } = (await byName('ec2nodeclasses'))['batch-main'].spec;
  const destroyed = example.terraform(['destroy', '-refresh=false', ...UNATTENDED]);
  await Promise.race([
    destroyed,
    waitUntil('the pools to go', async () => Object.keys(await byName('nodepools')).length === 0),
  ]);
  // Time for a destroy that did not wait to show it.
  await sleep(4000);

  expect((await byName('ec2nodeclasses'))['batch-main'].metadata.deletionTimestamp).toBeDefined();
  expect((await controllerValues()).settings.clusterName).toBe(clusterName);
  const { associations } = await rig.eks().send(new ListPodIdentityAssociationsCommand({ clusterName }));
  expect(associations!.map((each) => each.serviceAccount)).toContain('karpenter');
  const RoleName = /<RoleName>(elastic-karpenter-\w+)</.exec(await rig.iam('ListRoles'))![1]!;
  expect(await rig.iam('GetRolePolicy', { RoleName, PolicyName: 'karpenter' })).toContain('TerminateInstances');
  expect(await rig.iam('GetInstanceProfile', { InstanceProfileName: instanceProfile })).toContain('<RoleName>');
  expect((await rig.eks().send(new ListNodegroupsCommand({ clusterName }))).nodegroups).toHaveLength(3);
  const { NatGateways } = await rig.ec2().send(new DescribeNatGatewaysCommand({}));
  expect(NatGateways!.map((gateway) => gateway.State)).toEqual(Array(3).fill('available'));

  await setFinalizers([]);
  await destroyed;
  expect((await example.state()).values?.root_module.resources ?? []).toEqual([]);
});
