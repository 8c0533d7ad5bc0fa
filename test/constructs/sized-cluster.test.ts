import { AwsProvider } from '@cdktf/provider-aws/lib/provider';
import { TerraformHclModule, TerraformVariable, Fn } from 'cdktf';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { SizedCluster } from '../../lib';
import { addon, build, commandOf, newStack, SPEC, synth, TAINTED } from './support';

const group = (maxNodes: number, more = {}) => ({ instanceTypes: ['m5.large'], maxNodes, ...more });
const withGroups = (groups: object) => ({ nodeGroups: { ...SPEC.nodeGroups, ...groups } });
const ROLE = 'arn:aws:iam::111122223333:role/node';
const totalOf = (tf: ReturnType<typeof synth>) => Number(/--max-nodes-total=(\d+)/.exec(commandOf(tf).join())![1]);

describe('SizedCluster', () => {
  test('orders one apply: cluster, CNI, nodes, CoreDNS, autoscaler', () => {
    const { tf } = build({
      cni: { ipMode: 'prefix', customNetworking: true },
      ...withGroups({ own: group(4, { kind: 'self-managed' }) }),
    });
    const [proxy, agent, cni, dns] = ['kube-proxy', 'eks-pod-identity-agent', 'vpc-cni', 'coredns'].map(
      (name) => tf.addresses('aws_eks_addon', addon(name))[0]!,
    );
    const nodes = [...tf.addresses('aws_eks_node_group'), ...tf.addresses('aws_autoscaling_group')];
    const network = [
      ...tf.addresses('aws_ec2_subnet_cidr_reservation'),
      ...tf.addresses('aws_route', (each) => each.nat_gateway_id),
    ];
    expect([nodes.length, network.length > 2]).toEqual([4, true]);

    expect(tf.at(cni!).depends_on).toContain(proxy);
    for (const node of nodes) expect(tf.at(node).depends_on).toEqual(expect.arrayContaining([cni, ...network]));
    expect(tf.at(dns!).depends_on).toEqual(tf.addresses('aws_eks_node_group'));
    const access = tf.addresses('aws_eks_access_policy_association');
    for (const address of tf.everyAddress().filter((each) => each.startsWith('kubernetes_'))) {
      expect(tf.before(address)).toEqual(expect.arrayContaining([dns, agent, ...access]));
    }
  });

  test('a tainted system group hosts CoreDNS and the autoscaler when the workers start from zero', () => {
    const tolerationsOf = (tf: ReturnType<typeof synth>) =>
      tf.one('kubernetes_deployment_v1').spec.template.spec.toleration;
    const { tf } = build({ nodeGroups: TAINTED });
    const system = tf.addresses('aws_eks_node_group', ({ tags }) => tags['eks-headroom/group'] === 'system');
    expect(tf.one('aws_eks_addon', addon('coredns')).depends_on).toEqual(system);
    expect(tolerationsOf(tf)).toEqual([{ key: 'CriticalAddonsOnly', operator: 'Exists' }]);
    expect(tolerationsOf(build({ nodeGroups: { ...TAINTED, workers: group(4, { minNodes: 2 }) } }).tf)).toBeUndefined();
  });

  test("a group's tags go over the cluster's, on its own resources only", () => {
    const { tf } = build({
      tags: { team: 'platform', env: 'prod' },
      nodeOptions: { system: { tags: { team: 'core' } } },
    });
    const [group] = tf.addresses('aws_eks_node_group');
    expect(tf.at(group!).tags).toMatchObject({ team: 'core', env: 'prod' });
    expect(tf.one('aws_vpc').tags.team).toBe('platform');
  });

  test('with no public endpoint, the VPC may reach the private one before Terraform needs it', () => {
    const { tf } = build({ controlPlane: { publicAccess: false } });
    const rule = tf.one('aws_security_group_rule');
    expect(rule).toMatchObject({ from_port: 443, to_port: 443 });
    expect(tf.target(rule.prefix_list_ids[0]).dynamic.entry.for_each).toBe('${toset(["10.0.0.0/16"])}');
    expect(tf.one('kubernetes_service_account_v1').depends_on).toContain(tf.addresses('aws_security_group_rule')[0]);
  });

  test('a zone added later leaves the control plane alone', () => {
    const three = build({ zones: [...SPEC.zones, 'us-east-1c'] });
    expect(three.tf.one('aws_eks_cluster')).toEqual(build().tf.one('aws_eks_cluster'));
  });

  test('a spec that does not fit throws under a plain Testing.synth', () => {
    const over = { network: { cidrs: ['10.0.0.0/20'] }, ...withGroups({ workers: group(450) }) };
    expect(() => build(over).tf).toThrow(/test\/Eks: the plan for cluster "prod" has \d+ errors?/);
  });

  test('after addNodeGroup, the plan does not give the IPs of the earlier groups as those of all', () => {
    const { cluster } = build({ nodeGroups: { system: group(6, { minNodes: 2, expectedPods: 4 }) } });
    expect(cluster.plan.cni.reason).toMatch(/the nodes hold \d+ IPs/);
    cluster.addNodeGroup('a', group(40));
    expect(cluster.plan.cni.reason).toBe('These settings were chosen before the later groups were added.');
  });

  test('addNodeGroup is cumulative and immediate, and a refused group leaves no trace', () => {
    // A zone's /22 holds 33 nodes of 30 addresses: 4 of `system` and 22 of `a`, surge included, leave room for 7.
    const { cluster, stack } = build({ network: { cidrs: ['10.0.0.0/20'] }, cni: { warmEniTarget: 1 } });
    const subnets = synth(stack).json.resource.aws_subnet;
    cluster.addNodeGroup('a', group(40));
    expect(() => cluster.addNodeGroup('b', group(12))).toThrow('has 1 error');
    expect(() => cluster.addNodeGroup('a', group(2))).toThrow(/a/);
    cluster.addNodeGroup('b', group(10));

    const tf = synth(stack);
    expect(Object.keys(cluster.plan.nodeGroups)).toEqual(['system', 'a', 'b']);
    expect(tf.json.resource.aws_subnet).toEqual(subnets);
    expect(totalOf(tf)).toBe(66);
    const capacity: any = Object.values(tf.json.output).find((each: any) => typeof each.value === 'object');
    expect(capacity.value['us-east-1a']).toMatchObject({ usable: 1019, worstCase: 990 });
  });

  test('a group added later shares an image and a role only with its like', () => {
    const { cluster } = build({ nodeDefaults: { imageId: 'ami-01', roleArn: ROLE } });
    expect(() => cluster.addNodeGroup('a', group(2, { kind: 'self-managed' }))).toThrow('share one `roleArn`');
    expect(() => cluster.addNodeGroup('a', group(2), { imageID: 'ami-02' } as any)).toThrow('mean "imageId"');
    cluster.addNodeGroup('a', group(2));
    cluster.addNodeGroup('b', group(2, { os: 'bottlerocket' }), { imageId: 'ami-02' });
    expect(Object.keys(cluster.nodeGroups)).toEqual(['system', 'a', 'b']);
  });

  test('the Helm provider outlasts the last Karpenter group, under the alias that states of 0.1.0 hold', () => {
    const { tf } = build({ nodeGroups: { ...SPEC.nodeGroups, burst: group(20, { kind: 'karpenter' }) } });
    expect(tf.all('helm_release').map(({ provider }) => provider)).toEqual(
      Array(3).fill('helm.Eks_Karpenter_FF074660'),
    );
    expect(build().tf.json.provider.helm).toEqual(tf.json.provider.helm);
  });

  test('there is no Helm provider without its bindings', () => {
    const path = '@cdktf/provider-helm/lib/provider';
    jest.doMock(path, () => {
      throw Object.assign(new Error(`Cannot find module '${path}'`), { code: 'MODULE_NOT_FOUND' });
    });
    const { json } = build().tf;
    jest.dontMock(path);
    expect(json.terraform.required_providers).not.toHaveProperty('helm');
  });

  test('nothing that a failed apply leaves behind stops the next, and nothing that is removed stays', () => {
    const { tf } = build({ nodeGroups: { ...SPEC.nodeGroups, burst: group(20, { kind: 'karpenter' }) } });
    const { version } = parse(readFileSync(join(__dirname, '../../charts/karpenter-pools/Chart.yaml'), 'utf8'));
    expect(tf.all('helm_release').map((each) => each.upgrade_install)).toEqual([true, true, true]);
    expect(tf.one('helm_release', ({ name }) => name.endsWith('burst')).version).toBe(version);
    expect(tf.one('kubernetes_deployment_v1').wait_for_rollout).toBe(false);
    expect(tf.one('aws_eks_addon', addon('coredns')).configuration_values).toBe('{}');
  });

  test('an update resets edits made with kubectl only in an add-on that has values', () => {
    const { tf } = build({ addons: { 'kube-proxy': { values: { mode: 'ipvs' } }, 'metrics-server': {} } });
    const modes = tf.all('aws_eks_addon').map((each) => [each.addon_name, each.resolve_conflicts_on_update]);
    expect(Object.fromEntries(modes)).toEqual({
      'vpc-cni': 'OVERWRITE',
      'kube-proxy': 'OVERWRITE',
      coredns: 'PRESERVE',
      'eks-pod-identity-agent': 'PRESERVE',
      'metrics-server': 'PRESERVE',
    });
  });

  test('Karpenter comes with its first group, after CoreDNS, and its nodes count in the total', () => {
    const built = build();
    expect(built.tf.all('helm_release')).toEqual([]);
    built.cluster.addNodeGroup('burst', group(20, { kind: 'karpenter' }));
    const { tf } = built;
    const [dns] = tf.addresses('aws_eks_addon', addon('coredns'));
    expect(tf.before(tf.addresses('helm_release', (each) => each.chart === 'karpenter')[0]!)).toContain(dns);
    expect(totalOf(tf)).toBeGreaterThan(8 + 20);
    expect(tf.everyAddress()).toEqual(build(withGroups({ burst: group(20, { kind: 'karpenter' }) })).tf.everyAddress());
  });

  test("takes an existing VPC from a module's outputs", () => {
    const stack = newStack();
    const vpc = new TerraformHclModule(stack, 'vpc', { source: 'terraform-aws-modules/vpc/aws' });
    const subnets = SPEC.zones.map((zone, index) => ({ zone, id: Fn.element(vpc.getList('private_subnets'), index) }));
    new SizedCluster(stack, 'Eks', { ...SPEC, network: { subnets }, dependsOn: [vpc] });
    const tf = synth(stack);
    expect(tf.all('aws_vpc')).toEqual([]);
    expect(tf.one('aws_eks_cluster').vpc_config.subnet_ids[1]).toBe('${element(module.vpc.private_subnets, 1)}');
    expect(tf.one('aws_eks_cluster').depends_on).toContain(
      tf.addresses('terraform_data', (each) => each.lifecycle?.precondition)[0],
    );
    const waited = tf.before(tf.addresses('aws_eks_node_group')[0]!).flatMap((each) => tf.at(each)?.depends_on ?? []);
    expect(waited).toContain('module.vpc');
  });

  test('two clusters share a stack, one in another partition under a provider alias', () => {
    const stack = newStack();
    const provider = new AwsProvider(stack, 'gov', { alias: 'gov', region: 'us-gov-west-1', profile: 'gov' });
    new SizedCluster(stack, 'A', SPEC);
    const own = synth(stack).everyAddress();
    const zones = ['us-gov-west-1a', 'us-gov-west-1b'];
    new SizedCluster(stack, 'B', { ...SPEC, name: 'gov', zones, provider, vpc: { interfaceEndpoints: ['sts'] } });

    const tf = synth(stack);
    const [first, second] = tf.json.provider.kubernetes;
    expect(first.alias).not.toBe(second.alias);
    expect(second.exec[0].args.join(' ')).toContain('--region us-gov-west-1 --output json --profile gov');
    const added = tf.everyAddress().filter((address) => !own.includes(address));
    expect(added.length).toBeGreaterThan(own.length);
    for (const address of new Set(added.flatMap((each) => [each, ...tf.before(each)]))) {
      if (address.startsWith('terraform_data')) continue;
      const expected = address.startsWith('kubernetes') ? `kubernetes.${second.alias}` : 'aws.gov';
      expect([address, tf.at(address).provider]).toEqual([address, expected]);
    }
    expect(JSON.stringify(tf.json)).not.toContain('arn:aws:');
  });

  test('refuses tokens where it must count', () => {
    const stack = newStack();
    const variable = new TerraformVariable(stack, 'v', {});
    const attempt = (id: string, props: object) => () => new SizedCluster(stack, id, { ...SPEC, ...props });
    expect(attempt('A', withGroups({ w: group(variable.numberValue) }))).toThrow(/nodeGroups\.w\.maxNodes: .*token/);
    expect(attempt('B', { zones: variable.listValue })).toThrow(/zones.*token/);
    expect(attempt('C', { network: { subnets: variable.listValue } })).toThrow(/network\.subnets.*token/);
  });

  test("an override of one of the autoscaler's objects reaches nothing else, here or in another cluster", () => {
    const before = build().tf.json;
    const changed = build();
    const { deployment, clusterRole } = changed.cluster.autoscaler!;
    deployment.addOverride('metadata.name', 'MINE');
    deployment.addOverride('metadata.labels.team', 'MINE');
    deployment.addOverride('spec.template.metadata.labels.tier', 'MINE');
    clusterRole.addOverride('rule.5.verbs.3', 'MINE');
    expect(JSON.stringify(changed.tf.json).match(/MINE/g)).toHaveLength(4);
    expect(build().tf.json).toEqual(before);
  });

  test.each([
    ['no minimum', { nodeGroups: { a: group(4) } }, 'would have no node to run on'],
    [
      'only tainted nodes',
      { nodeGroups: { a: group(4, { minNodes: 2, taints: [{ key: 'k', effect: 'NoSchedule' }] }) } },
      'no node to run on',
    ],
    [
      'only Windows nodes',
      { nodeGroups: { a: group(4), w: group(4, { minNodes: 2, os: 'windows' }) } },
      'no node to run on',
    ],
    [
      'options for no group',
      { nodeOptions: { systme: {} } },
      /nodeOptions.systme: The spec has no such group.*"system"/,
    ],
    ['an image out of reach', { vpc: { natGateways: 'none' } }, /autoscaler.image: .*copy in ECR/],
    ['a mistyped key', { nodeGroup: {} }, 'nodeGroups'],
    [
      'a mistyped option',
      { controlPlane: { publicAcess: false } },
      /controlPlane\.publicAcess: .* mean "publicAccess"/,
    ],
    ['a mistyped volume', { nodeDefaults: { volume: { sizeGb: 50 } } }, /volume\.sizeGb: .* mean "sizeGiB"/],
    [
      'an option that it would drop',
      { nodeOptions: { system: { dependsOn: [] } } },
      'nodeOptions.system.dependsOn: Unknown field',
    ],
    [
      'a mistyped controller',
      { karpenter: { controller: { verison: '1' } } },
      /controller\.verison: .* mean "version"/,
    ],
    ["Karpenter's option elsewhere", { nodeOptions: { system: { consolidateAfterSeconds: 1 } } }, "kind 'karpenter'"],
    ['a quoted switch', { controlPlane: { creatorIsAdmin: 'false' } }, 'controlPlane.creatorIsAdmin: "false"'],
    [
      'one image for two architectures',
      { nodeDefaults: { imageId: 'ami-01' }, ...withGroups({ w: group(4, { instanceTypes: ['m7g.large'] }) }) },
      /al2023 on arm64.* cannot share one `imageId`/,
    ],
    [
      'one role for Linux and Windows',
      { nodeDefaults: { roleArn: ROLE }, ...withGroups({ w: group(4, { os: 'windows' }) }) },
      /managed Windows.* cannot share one `roleArn`/,
    ],
  ])('refuses %s', (_, props, message) => expect(() => build(props as any)).toThrow(message));
});
