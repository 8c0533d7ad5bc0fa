import { CreateAddonCommand } from '@aws-sdk/client-eks';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { hasReference, referenceTest } from '../support/reference';
import { serveKarpenterCharts } from './karpenter/charts';
import { changesOf, ROOT, runTool, seedCluster, seedRole, seedVpc, useRig, type Change } from './rig';

const RELEASES = ['c37d92a', '120ad65'];
const rig = useRig({ instantPodIdentity: true });
const env: Record<string, string> = {};
let charts: Awaited<ReturnType<typeof serveKarpenterCharts>> | undefined;

beforeAll(async () => {
  for (const release of RELEASES) {
    const released = join(rig.directory, release);
    mkdirSync(released);
    const files = ['charts', 'examples', 'lib', 'package.json', 'tsconfig.json'];
    await runTool('git', ['archive', '--output', `${released}.tar`, release, ...files], { cwd: ROOT });
    await runTool('tar', ['-xf', `${released}.tar`], { cwd: released });
    symlinkSync(join(ROOT, 'node_modules'), join(released, 'node_modules'));
  }

  // What examples/existing-stack expects to find.
  const { subnetIds } = await seedVpc(rig, '172.31.0.0/16', [
    { zone: 'us-east-1a', cidr: '172.31.0.0/20' },
    { zone: 'us-east-1b', cidr: '172.31.16.0/20' },
  ]);
  await seedCluster(rig, 'shared', subnetIds);
  const addon = { clusterName: 'shared', resolveConflicts: 'OVERWRITE' as const };
  await rig.eks().send(new CreateAddonCommand({ ...addon, addonName: 'vpc-cni', addonVersion: 'v1.22.1-eksbuild.1' }));
  await rig.eks().send(new CreateAddonCommand({ ...addon, addonName: 'eks-pod-identity-agent' }));
  Object.assign(env, { TF_VAR_subnet_a: subnetIds[0], TF_VAR_subnet_b: subnetIds[1] });
  env.TF_VAR_developer_role_arn = await seedRole(rig, 'developer', 'ec2.amazonaws.com');
  if (hasReference) env.KARPENTER_CHARTS = (charts = await serveKarpenterCharts(rig.directory)).url;
});
afterAll(() => charts?.close());

/** Deploys an example of a release with that release, and plans the same program with today's library. */
async function expectSafeUpgrade(release: string, example: string) {
  const main = join(rig.directory, release, `examples/${example}/main.ts`);
  const tsconfig = (root: string) => ({ ...env, TSX_TSCONFIG_PATH: join(root, 'tsconfig.json') });
  const before = rig.app({ main, env: tsconfig(join(rig.directory, release)) });
  await before.deploy();
  const today = rig.app({ main, project: before.directory, env: tsconfig(ROOT) });
  await today.synth();
  const plan = await today.plan();
  const changes = changesOf(plan);
  // Without this, it was the same library that ran twice.
  expect(changes).toContainEqual(
    expect.objectContaining({ address: expect.stringMatching(/Guard.*start$/), actions: ['create'] }),
  );

  // A terraform_data is only an entry in the state. An add-on makes its association again: see the changelog.
  const isExpected = ({ type, address }: Change) =>
    type === 'terraform_data' || /^aws_eks_pod_identity_association\.Eks_addon-/.test(address);
  expect(changes.filter((each) => each.actions.includes('delete') && !isExpected(each))).toEqual([]);

  // Without a lock, part of a limit may move to the zone's next subnet. No zone's limit may fall.
  const gains: Record<string, number> = {};
  for (const { type, name, change } of plan.resource_changes) {
    if (type !== 'aws_eks_node_group' && type !== 'aws_autoscaling_group') continue;
    const zone = name.replace(/(-\d)?_(Self)?Managed_\w+$/, '');
    const was = change.before?.max_size ?? change.before?.scaling_config[0].max_size ?? 0;
    gains[zone] =
      (gains[zone] ?? 0) + (change.after.max_size ?? Number(change.after.tags['eks-headroom/max-nodes'])) - was;
  }
  expect(Object.entries(gains).filter(([, gain]) => gain !== 0)).toEqual([]);
  // A managed group rolls when its template gets a new version. The changelog lists the cases, and no example is one.
  const versioned = changes.filter(({ type, differences }) => {
    const keys = Object.keys(differences).filter((key) => !/^tags|_version$/.test(key));
    return type === 'aws_launch_template' && keys.length > 0;
  });
  const isManaged = ({ address }: Change) =>
    plan.resource_changes.find((each: any) => each.address === address).change.before.iam_instance_profile.length === 0;
  expect(versioned.filter(isManaged)).toEqual([]);
  return today;
}

test.concurrent.each([
  ['c37d92a', 'prefix-mode'],
  ['c37d92a', 'existing-stack'],
  ['120ad65', 'snapshot-test'],
])('an upgrade from %s replaces and destroys nothing in examples/%s', async (release, example) => {
  await expectSafeUpgrade(release, example);
});

test.concurrent.each([
  ['c37d92a', 'new-cluster'],
  ['c37d92a', 'warm-pool-windows'],
  ['120ad65', 'production'],
])('nor from %s in examples/%s, where it applies and leaves an empty plan', async (release, example) => {
  const today = await expectSafeUpgrade(release, example);
  await today.terraform(['apply', '-input=false', '-no-color', '-parallelism=30', 'rig.tfplan']);
  expect(await today.changes()).toEqual([]);
});

referenceTest('nor in examples/karpenter', async () => {
  await expectSafeUpgrade('120ad65', 'karpenter');
});
