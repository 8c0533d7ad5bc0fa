# shellcheck shell=sh disable=SC2086,SC2153
# Gives managed groups new limits. It reads each one's size at the last moment, and leaves a size within them alone.
# Its input is the environment that limits.tf sets.
set -eu
if ! command -v aws >/dev/null; then
  echo "Changing the limits of $NODE_GROUPS needs the AWS CLI. Install it, and apply again." >&2
  exit 1
fi
call() {
  if [ -n "$PROFILE" ]; then set -- "$@" --profile "$PROFILE"; fi
  aws "$@" --region "$REGION" --output text
}
for role in $ROLE_ARNS; do
  keys=$(call sts assume-role --role-arn "$role" --role-session-name eks-headroom --query 'Credentials.[AccessKeyId,SecretAccessKey,SessionToken]')
  set -- $keys
  export AWS_ACCESS_KEY_ID="$1" AWS_SECRET_ACCESS_KEY="$2" AWS_SESSION_TOKEN="$3"
  PROFILE=
done
eks() { call eks "$@" --cluster-name "$CLUSTER" --nodegroup-name "$group"; }
for group in $NODE_GROUPS; do
  size=$(eks describe-nodegroup --query nodegroup.scalingConfig.desiredSize)
  scaling="minSize=$MIN_SIZE,maxSize=$MAX_SIZE"
  if [ "$size" -lt "$MIN_SIZE" ]; then scaling="$scaling,desiredSize=$MIN_SIZE"; fi
  if [ "$size" -gt "$MAX_SIZE" ]; then
    if [ "$MAY_SHRINK" != true ]; then
      echo "$group has grown to $size nodes since the plan, above its new limit of $MAX_SIZE. It is unchanged. Plan again." >&2
      exit 1
    fi
    scaling="$scaling,desiredSize=$MAX_SIZE"
  fi
  eks update-nodegroup-config --scaling-config "$scaling" --update-config "maxUnavailable=$MAX_UNAVAILABLE" --query update.id
  eks wait nodegroup-active
done
