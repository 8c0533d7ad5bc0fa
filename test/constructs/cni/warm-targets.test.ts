import { addon, build, SPEC, synth } from '../support';

const STOCK_ENV = { WARM_IP_TARGET: '0', MINIMUM_IP_TARGET: '0', WARM_ENI_TARGET: '1' };
const dense = (maxNodes: number) => ({ instanceTypes: ['m5.4xlarge'], maxNodes, expectedPods: 100 });
const cniOf = (tf: ReturnType<typeof synth>) => tf.at(tf.addresses('aws_eks_addon', addon('vpc-cni'))[0]!);
const envOf = (tf: ReturnType<typeof synth>) => JSON.parse(cniOf(tf).configuration_values).env;

test('a choice of stock turns off the IP targets that aws-node may have had', () => {
  const { tf } = build({ nodeGroups: { ...SPEC.nodeGroups, dense: dense(30) } });
  expect(envOf(tf)).toEqual(STOCK_ENV);
});

test('an added group never changes the warm targets, so one that needs a smaller pool must be listed', () => {
  // A /20 holds 35 full m5.4xlarge at 114 IPs, but only 34 at stock's 120. Each group has a surge of 2 in both zones.
  const { stack, cluster } = build({
    network: { cidrs: ['10.0.0.0/18'] },
    nodeGroups: { first: { ...dense(30), minNodes: 2 } },
  });
  cluster.addNodeGroup('second', dense(24));
  expect(envOf(synth(stack))).toEqual(STOCK_ENV);

  expect(() => cluster.addNodeGroup('third', dense(4))).toThrow(/subnet-exhausted/);
  const nodeGroups = { first: { ...dense(30), minNodes: 2 }, second: dense(24), third: dense(4) };
  expect(envOf(build({ network: { cidrs: ['10.0.0.0/18'] }, nodeGroups }).tf)).not.toEqual(STOCK_ENV);
});
