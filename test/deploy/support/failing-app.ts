// The cluster of failures.test.ts. REVISION counts its edits, and KARPENTER_CHARTS switches its Karpenter group on.
import { AwsProvider } from '@cdktf/provider-aws/lib/provider';
import { App, TerraformStack } from 'cdktf';
import { SizedCluster } from '../../../lib';

const revision = Number(process.env.REVISION);
const isFirst = revision === 0;
const repository = process.env.KARPENTER_CHARTS;
const hasKarpenter = Boolean(repository) && revision < 2;
// What the first edit changes in each part.
const note = isFirst ? 'first' : 'edited';

const app = new App();
const stack = new TerraformStack(app, 'cluster');
new AwsProvider(stack, 'aws', { region: 'us-east-1' });

const labels = { app: 'controller' };
const template = { metadata: { labels }, spec: { containers: [{ name: 'controller', image: note }] } };
const deployment = { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'karpenter' } };
const extra = { ...deployment, spec: { selector: { matchLabels: labels }, template } };
const pool = { kind: 'karpenter' as const, instanceTypes: ['m7i.large'], maxNodes: 4, labels: { note } };

const { controlPlane, karpenter } = new SizedCluster(stack, 'Eks', {
  name: 'unlucky',
  kubernetesVersion: '1.36',
  zones: ['us-east-1a', 'us-east-1b'],
  vpc: { natGateways: 'single' },
  nodeGroups: { system: { instanceTypes: ['m7i.large'], minNodes: 2, maxNodes: 4 }, ...(hasKarpenter && { pool }) },
  nodeOptions: { system: { volume: { sizeGiB: isFirst ? 50 : 60 } } },
  controlPlane: {
    oidcProvider: true,
    logTypes: isFirst ? ['api'] : ['api', 'audit'],
    privateAccessCidrs: revision < 2 ? ['10.0.0.0/16'] : ['10.0.0.0/16', '10.8.0.0/16'],
  },
  addons: isFirst ? { 'kube-proxy': { values: { mode: 'ipvs' } } } : {},
  autoscaler: { flags: { 'user-agent': note } },
  karpenter: hasKarpenter ? { controller: { repository, values: { extra } } } : undefined,
});

if (karpenter?.controller) {
  const marker = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'with-the-crds' }, data: { note } };
  karpenter.controller.crdRelease.values = [JSON.stringify({ extra: marker })];
  karpenter.controller.release.timeout = 20;
}
if (isFirst) {
  // The rule as 0.1.0 wrote it.
  controlPlane.node.tryRemoveChild('PrivateAccessCidrs');
  controlPlane.privateAccessRule!.resetPrefixListIds();
  controlPlane.privateAccessRule!.cidrBlocks = ['10.0.0.0/16'];
  controlPlane.privateAccessRule!.lifecycle = undefined;
}
app.synth();
