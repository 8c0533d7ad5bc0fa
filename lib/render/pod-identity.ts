import type { ClusterPlan } from '../plan/cluster-plan';

// EKS's webhook gives a pod its Pod Identity settings only at admission, and only if it already knows the association,
// which it learns some time after the API call has returned. A pod that loses that race never gets credentials. So our
// pods carry the settings themselves, and their SDK retries until the association works. The webhook leaves settings
// with these names alone (amazon-eks-pod-identity-webhook, pkg/handler/handler.go).

const NAME = 'eks-pod-identity-token';
const FOLDER = '/var/run/secrets/pods.eks.amazonaws.com/serviceaccount';
const AUDIENCE = 'pods.eks.amazonaws.com';
const TOKEN_SECONDS = 86400;

/** The environment of a container that calls AWS with its service account's role. */
export function podIdentityEnv(plan: ClusterPlan): { name: string; value: string }[] {
  const agent = plan.cni.ipMode === 'ipv6' ? '[fd00:ec2::23]' : '169.254.170.23';
  return [
    // A hop limit of 1 keeps the pod from asking the instance for its region.
    { name: 'AWS_REGION', value: plan.region },
    { name: 'AWS_CONTAINER_CREDENTIALS_FULL_URI', value: `http://${agent}/v1/credentials` },
    { name: 'AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE', value: `${FOLDER}/${NAME}` },
  ];
}

/** The volume that holds the pod's token, and the container's mount of it. */
export function tokenVolume(): { volume: object; mount: object } {
  const serviceAccountToken = { audience: AUDIENCE, expirationSeconds: TOKEN_SECONDS, path: NAME };
  return {
    volume: { name: NAME, projected: { sources: [{ serviceAccountToken }] } },
    mount: { name: NAME, mountPath: FOLDER, readOnly: true },
  };
}
