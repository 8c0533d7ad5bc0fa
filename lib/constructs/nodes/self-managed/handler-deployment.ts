import type {
  DeploymentV1Spec,
  DeploymentV1SpecTemplateSpec as Pod,
  DeploymentV1SpecTemplateSpecContainer as Container,
} from '@cdktf/provider-kubernetes/lib/deployment-v1';
import type { ClusterPlan } from '../../../plan/cluster-plan';
import { clusterTagKey } from '../../../render/nodes/group-tags';
import { DRAIN_SECONDS } from '../../../render/nodes/termination-handler';
import { podIdentityEnv, tokenVolume } from '../../../render/pod-identity';
import { systemToleration } from '../../../render/system-pods';

// The settings follow the README and the Helm chart of aws/aws-node-termination-handler v1.25.6.

export interface HandlerPod {
  /** The name of the Deployment, and of its service account. */
  readonly name: string;
  readonly image: string;
  readonly clusterName: string;
  readonly queueUrl: string;
  /** The most nodes that the group can have. */
  readonly mostNodes: number;
}

/** The `spec` block of a `kubernetes_deployment_v1`. */
export function terminationHandlerDeployment(plan: ClusterPlan, pod: HandlerPod): DeploymentV1Spec {
  const settings = {
    ENABLE_SQS_TERMINATION_DRAINING: 'true',
    QUEUE_URL: pod.queueUrl,
    // Every node of the cluster has this tag, those launched before the handler was installed included.
    MANAGED_TAG: clusterTagKey(pod.clusterName),
    // It drains only this many nodes at once, while the hook's time runs for the rest. Any number can go together.
    WORKERS: String(Math.max(10, pod.mostNodes)),
    NODE_TERMINATION_GRACE_PERIOD: String(DRAIN_SECONDS),
    // An instance that leaves a warm pool never was a node. Without this it would wait out the whole hook, as it
    // also would with USE_PROVIDER_ID (pkg/interruptionevent/draincordon/handler.go).
    DELETE_SQS_MSG_IF_NODE_NOT_FOUND: 'true',
    ENABLE_PROBES_SERVER: 'true',
  };
  const fields = { NODE_NAME: 'spec.nodeName', POD_NAME: 'metadata.name', NAMESPACE: 'metadata.namespace' };
  const { volume, mount } = tokenVolume();
  const container: Container = {
    name: 'handler',
    image: pod.image,
    env: [
      ...podIdentityEnv(plan),
      ...Object.entries(settings).map(([name, value]) => ({ name, value })),
      ...Object.entries(fields).map(([name, path]) => ({ name, valueFrom: { fieldRef: { fieldPath: path } } })),
    ],
    volumeMount: [mount],
    livenessProbe: { httpGet: { path: '/healthz', port: '8080' }, initialDelaySeconds: 5 },
    resources: { requests: { cpu: '50m', memory: '64Mi' }, limits: { memory: '256Mi' } },
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      runAsNonRoot: true,
      capabilities: { drop: ['ALL'] },
    },
  };
  const labels = (): Record<string, string> => ({ 'app.kubernetes.io/name': pod.name });
  const spec: Pod = {
    serviceAccountName: pod.name,
    priorityClassName: 'system-cluster-critical',
    nodeSelector: { 'kubernetes.io/os': 'linux' },
    toleration: [systemToleration()],
    // Uses the node's resolver, since the node that it drains may be CoreDNS's.
    dnsPolicy: 'Default',
    securityContext: {
      runAsNonRoot: true,
      runAsUser: '1000',
      fsGroup: '1000',
      seccompProfile: { type: 'RuntimeDefault' },
    },
    container: [container],
    volume: [{ name: volume.name, projected: [volume.projected] }],
  };
  // Two replicas, so that one carries on when the other drains its own node.
  return { replicas: '2', selector: { matchLabels: labels() }, template: { metadata: { labels: labels() }, spec } };
}
