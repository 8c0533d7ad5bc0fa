import { build, SPEC } from '../support';

test.each<[object, RegExp]>([
  [{ nodeDefaults: { policyArns: { a: 'arn:aws:iam::111122223333:role/x' } } }, /policyArns.a: /],
  [{ nodeIngress: { a: { port: 80, ipv6Cidr: ':::/999' } } }, /a.ipv6Cidr: /],
  [
    {
      tags: { 'kubernetes.io/cluster/prod': 'shared' },
      nodeGroups: { ...SPEC.nodeGroups, k: { kind: 'karpenter', instanceTypes: ['m5.large'], maxNodes: 4 } },
    },
    /(?<!nodeOptions.k.)tags\["kubernetes.io\/cluster\/prod"\]: For group "k"/,
  ],
])('%j is refused at synth, at the path where it was written', (props, message) => {
  expect(() => build(props)).toThrow(message);
});

test.each([
  [{ Action: 'GetObject' }, /Action: .*Begin it with the service/],
  [{ Resource: ['my-bucket'] }, /Resource\[0\]: .*Give an ARN/],
  [{ Sid: 'read bucket' }, /Sid: /],
  [{ NotAction: 's3:PutObject' }, /not both/],
])('a statement with %j is refused', (part, message) => {
  const statements = [{ Action: 's3:GetObject', Resource: '*', ...part }];
  expect(() => build().cluster.addPodIdentity('a', { namespace: 'a', serviceAccount: 'a', statements })).toThrow(
    message,
  );
});

test('addCoreDns refuses a construct in place of its `dependables`', () => {
  const { controlPlane, nodeGroups } = build().cluster;
  expect(() => controlPlane.addCoreDns([nodeGroups.system] as any)).toThrow(/nodes\[0\]: .*`dependables`/);
  expect(() => controlPlane.addCoreDns(nodeGroups.system as any)).toThrow(/nodes: .*Give a list/);
});
