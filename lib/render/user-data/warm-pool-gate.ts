import { quote } from '../text';
import { ecrPattern, LIFECYCLE_HOOK, qualifiedImage, type Bootstrap } from './bootstrap';

const GATE_PATH = '/usr/local/bin/eks-headroom-gate';

/**
 * nodeadm-run.service starts kubelet on every boot, whatever user data does, so the gate goes in front of it. The unit
 * is ordered after this script and is already queued: the reload makes it see the drop-in.
 */
export function gateInstaller(bootstrap: Bootstrap, holdsKubelet: boolean): string {
  return `#!/bin/bash
set -eu
install -D -m 755 /dev/stdin ${GATE_PATH} <<'GATE'
${gateScript(bootstrap)}GATE
install -D -m 644 /dev/stdin /etc/systemd/system/nodeadm-run.service.d/50-eks-headroom-gate.conf <<'UNIT'
[Service]
ExecStartPre=${GATE_PATH}
TimeoutStartSec=infinity
StateDirectory=eks-headroom
UNIT
${holdsKubelet ? HOLD_KUBELET : ''}systemctl daemon-reload
`;
}

// A user's script can start kubelet without nodeadm-run.service. systemd skips that until the gate has opened.
const HOLD_KUBELET = `install -D -m 644 /dev/stdin /etc/systemd/system/kubelet.service.d/50-eks-headroom-gate.conf <<'UNIT'
[Unit]
ConditionPathExists=/var/lib/eks-headroom/joined
UNIT
`;

// The hook fires on entering the pool and again on leaving it. It may not be waiting yet when the state is published,
// or no longer, so a failed call is tried again but never keeps a node out. Each read takes a new metadata token,
// since hibernation outlasts any. A node that has joined skips the wait, which would never end for one on standby.
function gateScript({ plan, group, autoScalingGroupName }: Bootstrap): string {
  const images = group.warmPool?.prePullImages ?? [];
  const steps = [
    ...(group.warmPool?.state === 'hibernated' ? [{ call: 'enable_hibernation', code: HIBERNATION }] : []),
    ...(images.length > 0 ? [{ call: 'pull_images', code: pullImages(images) }] : []),
  ];
  return `#!/bin/bash
# Returns once Auto Scaling puts this instance in service.
set -u
endpoint=\${AWS_EC2_METADATA_SERVICE_ENDPOINT:-http://169.254.169.254}
marks=\${STATE_DIRECTORY:?}

request() { curl --silent --fail --noproxy '*' --max-time 5 "$@"; }

metadata() {
  local token
  token=$(request -X PUT -H 'X-aws-ec2-metadata-token-ttl-seconds: 60' "\${endpoint%/}/latest/api/token") &&
    request -H "X-aws-ec2-metadata-token: $token" "\${endpoint%/}/latest/meta-data/$1"
}

complete_hook() {
  local id
  id=$(metadata instance-id) &&
    timeout 20 aws autoscaling complete-lifecycle-action --region ${quote(plan.region)} \\
      --auto-scaling-group-name ${quote(autoScalingGroupName)} --lifecycle-hook-name ${LIFECYCLE_HOOK} \\
      --instance-id "$id" --lifecycle-action-result CONTINUE
}
${steps.map((step) => step.code).join('')}
[[ -e $marks/joined ]] && exit 0
seen=none
tries=0
while true; do
  state=$(metadata autoscaling/target-lifecycle-state) || state=unknown
  [[ $state == "$seen" ]] || echo "Target lifecycle state: $state"
  seen=$state
  case $state in
    InService) break ;;
    Warmed:Stopped | Warmed:Running | Warmed:Hibernated)
      if [[ ! -e $marks/prepared ]]; then
        ${[...steps.map((step) => step.call), 'touch "$marks/prepared"'].join('\n        ')}
      elif [[ ! -e $marks/pooled ]] && ((tries++ < 60)); then
        complete_hook && touch "$marks/pooled"
      fi
      ;;
  esac
  sleep 2
done

for try in 1 2 3 4 5; do
  complete_hook && break
  echo "Could not complete the lifecycle hook (try $try of 5)"
  sleep 3
done
touch "$marks/joined"
exit 0
`;
}

// The EKS image lacks the agent. It makes the swap file, leaves swap off as kubelet needs, and exits.
const HIBERNATION = `
enable_hibernation() {
  if timeout 600 dnf install -y ec2-hibinit-agent && systemctl start acpid hibinit-agent; then
    for _ in {1..300}; do
      systemctl is-active --quiet hibinit-agent || break
      sleep 2
    done
  else
    echo 'Could not set up hibernation'
  fi
}
`;

function pullImages(images: readonly string[]): string {
  return `
pull() {
  local login=() password ecr=${quote(ecrPattern(images))}
  if [[ $1 =~ $ecr ]]; then
    password=$(timeout 60 aws ecr get-login-password --region "\${BASH_REMATCH[2]}") || return
    login=(--user "AWS:$password")
  fi
  timeout 900 ctr --namespace k8s.io images pull --hosts-dir /etc/containerd/certs.d "\${login[@]}" "$1" >/dev/null
}

pull_images() {
  local image images=(${images.map((image) => quote(qualifiedImage(image))).join(' ')})
  systemctl start containerd
  for image in "\${images[@]}"; do
    [[ $(metadata autoscaling/target-lifecycle-state) == InService ]] && return
    pull "$image" || pull "$image" || echo "Could not pull $image"
  done
}
`;
}
