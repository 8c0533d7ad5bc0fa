import { SqsQueue } from '@cdktf/provider-aws/lib/sqs-queue';
import { App } from 'cdktf';
import { build, inspect, newStack } from '../support';

test("a cluster's dependables name resources in its own stack, and only a whole remote state in another", () => {
  const { stack, cluster } = build({ addons: { 'metrics-server': {} } });
  const role = cluster.addPodIdentity('orders', { namespace: 'shop', serviceAccount: 'orders' });
  const parts = [cluster, role, cluster.addons['metrics-server']!, cluster.nodeGroups.system!, cluster.vpc!];
  const other = newStack('us-east-1', App.of(stack), 'other');
  const [own, foreign] = [stack, other].map((each) => {
    new SqsQueue(each, 'Mine', { dependsOn: parts.flatMap(({ dependables }) => dependables) });
    each.prepareStack();
    return inspect(each.toTerraform());
  });

  expect(own!.everyAddress()).toEqual(expect.arrayContaining(own!.at('aws_sqs_queue.Mine').depends_on));
  expect(own!.at('aws_sqs_queue.Mine').depends_on).toContain('aws_eks_addon.' + cluster.coreDns.friendlyUniqueId);
  const states = foreign!.addresses('data.terraform_remote_state');
  expect([...new Set(foreign!.at('aws_sqs_queue.Mine').depends_on)]).toEqual(states);
  expect(other.dependencies).toEqual([stack]);
});
