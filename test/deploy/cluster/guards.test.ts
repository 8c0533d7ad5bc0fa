import { CreateAddonCommand, DescribeAddonCommand, ListAccessEntriesCommand } from '@aws-sdk/client-eks';
import { CALLER_ARN, seedCluster, seedRole, seedVpc, useRig, type RigApp } from '../rig';

const MINUTES = 60_000;
const ZONES = ['us-east-1a', 'us-east-1b'];
const rig = useRig();

const newApp = (CONSTRUCT: string) => rig.app({ main: 'test/deploy/cluster/app.ts', env: { CONSTRUCT } });
const give = (app: RigApp, spec: object, props: object = {}) =>
  Object.assign(app.env, { SPEC: JSON.stringify(spec), PROPS: JSON.stringify(props) });

/** Why `terraform plan` stops, on one line. */
async function refusal(app: RigApp) {
  await app.synth();
  await app.init();
  const { code, stderr } = await app.terraform(['plan', '-no-color'], undefined, { allowFailure: true });
  expect(code).toBe(1);
  return stderr.replace(/\s+/g, ' ');
}

async function seed(name: string, more = {}) {
  const subnets = ZONES.map((zone, index) => ({ zone, cidr: `10.0.${index * 16}.0/20` }));
  const { subnetIds } = await seedVpc(rig, '10.0.0.0/16', subnets);
  await seedCluster(rig, name, subnetIds, { version: '1.36', ...more });
  return subnets.map((subnet, index) => ({ ...subnet, id: subnetIds[index]! }));
}

async function awsNodeEnv(cluster: string) {
  const { spec } = (await rig.kubeGet(cluster, 'daemonset', 'aws-node', '-n', 'kube-system')).spec.template;
  return Object.fromEntries(spec.containers[0].env.map(({ name, value }: any) => [name, value]));
}

test(
  'a zone that EKS refuses stops the plan',
  async () => {
    const app = newApp('SizedCluster');
    give(app, { name: 'refused', zones: ['us-east-1a', 'us-east-1e'] });
    expect(await refusal(app)).toContain('us-east-1e is use1-az3 in this account');
  },
  3 * MINUTES,
);

test(
  'whoever applies becomes administrator, not whoever planned, and cannot be listed again',
  async () => {
    await seed('piped', {
      accessConfig: { authenticationMode: 'API', bootstrapClusterCreatorAdminPermissions: false },
    });
    const app = newApp('ClusterAdmins');
    give(app, { name: 'piped' });
    await app.synth();
    await app.init();
    const asPlanner = { env: { AWS_ACCESS_KEY_ID: 'PLANNER0000000000000' } };
    await app.terraform(['plan', '-out=first.tfplan'], undefined, asPlanner);
    await app.terraform(['apply', 'first.tfplan']);
    const { accessEntries } = await rig.eks().send(new ListAccessEntriesCommand({ clusterName: 'piped' }));
    expect(accessEntries).toEqual([CALLER_ARN]);
    const { stdout } = await app.terraform(['plan', '-no-color'], undefined, asPlanner);
    expect(stdout).toMatch(/Caller\S+ Read complete[^]*user\/planner[^]*No changes\./);

    give(app, { name: 'piped' }, { admins: { me: CALLER_ARN } });
    expect(await refusal(app)).toContain('admins.me created the cluster');
  },
  3 * MINUTES,
);

test(
  'adopting an add-on loses no value, keeps its version and role, and leaves aws-node running',
  async () => {
    const subnets = await seed('adopted');
    const addon = { clusterName: 'adopted', addonName: 'vpc-cni' };
    const kept = {
      addonVersion: 'v1.22.1-eksbuild.1',
      serviceAccountRoleArn: await seedRole(rig, 'aws-node', 'ec2.amazonaws.com'),
    };
    const configurationValues = 'enableNetworkPolicy: "true"\nenv: { AWS_VPC_ENI_MTU: "1500", WARM_ENI_TARGET: "3" }';
    await rig
      .eks()
      .send(new CreateAddonCommand({ ...addon, ...kept, configurationValues, resolveConflicts: 'OVERWRITE' }));
    const app = newApp('VpcCni');
    const spec = { name: 'adopted', network: { subnets }, cni: { warmIpTarget: 2, minimumIpTarget: 8 } };

    give(app, spec, { mode: 'adopt-addon' });
    expect(await refusal(app)).toContain('would drop these of its values: enableNetworkPolicy, AWS_VPC_ENI_MTU.');

    const props = { mode: 'adopt-addon', values: { enableNetworkPolicy: 'true', env: { AWS_VPC_ENI_MTU: '1500' } } };
    await rig.kubectl('adopted', [
      '-n',
      'kube-system',
      'set',
      'env',
      'daemonset/aws-node',
      'ENABLE_PREFIX_DELEGATION=true',
    ]);
    give(app, spec, props);
    expect(await refusal(app)).toContain('aws-node has ENABLE_PREFIX_DELEGATION set, but the spec does not say so');

    give(app, { ...spec, cni: { ...spec.cni, ipMode: 'prefix' } }, props);
    await app.deploy();
    expect((await rig.eks().send(new DescribeAddonCommand(addon))).addon).toMatchObject(kept);
    expect(await awsNodeEnv('adopted')).toMatchObject({
      WARM_IP_TARGET: '2',
      WARM_ENI_TARGET: '1',
      AWS_VPC_ENI_MTU: '1500',
    });
    expect(await app.changes()).toEqual([]);

    // Once it is ours, dropping a value or a mode is an ordinary change.
    give(app, spec, { mode: 'adopt-addon' });
    await app.synth();
    const inAws = (await app.changes()).filter(({ type }) => type !== 'terraform_data');
    expect(inAws).toMatchObject([{ type: 'aws_eks_addon', actions: ['update'] }]);
    await app.destroy();
    expect((await awsNodeEnv('adopted')).WARM_IP_TARGET).toBe('2');
  },
  5 * MINUTES,
);

test(
  'a cluster or self-managed aws-node that differs from the spec stops the plan',
  async () => {
    const subnets = await seed('own');
    await rig.kubectl('own', [
      '-n',
      'kube-system',
      'set',
      'env',
      'daemonset/aws-node',
      'ENABLE_PREFIX_DELEGATION=true',
    ]);
    const app = newApp('VpcCni');

    give(app, { name: 'own', network: { subnets } }, { mode: 'self-managed' });
    const why = await refusal(app);
    expect(why).toContain('aws-node has ENABLE_PREFIX_DELEGATION set, but the spec does not say so');
    expect(why).toContain('The VPC CNI is v1.20.4-eksbuild.2, but the plan assumes');

    give(
      app,
      { name: 'own', kubernetesVersion: '1.37', network: { subnets }, cni: { ipMode: 'ipv6' } },
      { mode: 'stated' },
    );
    expect(await refusal(app)).toMatch(/is ipv4, but was planned as ipv6.*runs 1\.36, and nodes may not be newer/);
  },
  5 * MINUTES,
);
