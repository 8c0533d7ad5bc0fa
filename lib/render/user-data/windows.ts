import { kubeletSettings } from '../nodes/kubelet-settings';
import { type Bootstrap, ecrPattern, LIFECYCLE_HOOK, mapFlag, qualifiedImage, registrationFlags } from './bootstrap';

const quote = (text: string): string => `'${text.replaceAll("'", "''")}'`;

/** As on AL2023, the node joins even if a script of the user's fails or exits. */
export function windowsUserData(bootstrap: Bootstrap): string {
  const { warmPool } = bootstrap.group;
  const join = warmPool ? `Start-ScheduledTask -TaskName 'eks-headroom-gate'` : joinCommand(bootstrap);
  const extra = scriptBlocks(bootstrap.userData ?? []);
  const body = extra ? `try {\n${extra}} finally {\n${join}\n}` : join;
  return `<powershell>\n${warmPool ? gateInstaller(bootstrap) : ''}${body}\n</powershell>\n`;
}

export const scriptBlocks = (entries: readonly string[]): string => entries.map((text) => `& {\n${text}\n}\n`).join('');

/** For Karpenter, which passes no `-ServiceCIDR`. The bootstrap script then reads this variable. */
export function setServiceCidr(serviceCidr: string): string {
  return `$env:SERVICE_IPV4_CIDR = ${quote(serviceCidr)}
[Environment]::SetEnvironmentVariable('SERVICE_IPV4_CIDR', $env:SERVICE_IPV4_CIDR, 'Machine')
`;
}

function joinCommand(bootstrap: Bootstrap): string {
  const { cluster, group, placement } = bootstrap;
  const kubelet = kubeletSettings(group, placement);
  const parameters = {
    EKSClusterName: cluster.name,
    APIServerEndpoint: cluster.endpoint,
    Base64ClusterCA: cluster.certificateAuthority,
    DNSClusterIP: bootstrap.dnsAddress,
    ServiceCIDR: cluster.serviceCidr,
    KubeletExtraArgs: [
      `--max-pods=${placement.maxPods}`,
      ...mapFlag('kube-reserved', kubelet.kubeReserved),
      ...mapFlag('system-reserved', kubelet.systemReserved),
      ...mapFlag('eviction-hard', kubelet.evictionHard, '<'),
      ...registrationFlags(bootstrap),
    ].join(' '),
  };
  const list = Object.entries(parameters).map(([name, value]) => `-${name} ${quote(value)}`);
  return `& "$env:ProgramFiles\\Amazon\\EKS\\Start-EKSBootstrap.ps1" ${list.join(' ')} *>&1`;
}

// A start-up task outlives a stop whichever launch agent the image has, and does not hold that agent up.
function gateInstaller(bootstrap: Bootstrap): string {
  return `$gate = Join-Path (New-Item -ItemType Directory -Force "$env:ProgramFiles\\eks-headroom") 'gate.ps1'
Set-Content -Path $gate -Value @'
${gateScript(bootstrap)}
'@
$task = @{
  TaskName = 'eks-headroom-gate'
  User = 'SYSTEM'
  Action = New-ScheduledTaskAction -Execute 'powershell.exe' -Argument "-NoProfile -ExecutionPolicy Bypass -File \`"$gate\`""
  Trigger = New-ScheduledTaskTrigger -AtStartup
  Settings = New-ScheduledTaskSettingsSet -ExecutionTimeLimit ([TimeSpan]::Zero) -Priority 4
}
Register-ScheduledTask @task -RunLevel Highest -Force
`;
}

// The same steps as the AL2023 gate, whose comments give the reasons.
function gateScript(bootstrap: Bootstrap): string {
  const images = bootstrap.group.warmPool?.prePullImages ?? [];
  const pulls = images.length > 0;
  return `# Joins the cluster once Auto Scaling puts this instance in service.
Set-Location $PSScriptRoot
if (Test-Path joined) { exit }
Start-Transcript -Append -Path (Join-Path $PSScriptRoot gate.log)
$endpoint = $env:AWS_EC2_METADATA_SERVICE_ENDPOINT
if (-not $endpoint) { $endpoint = 'http://169.254.169.254' }
$latest = $endpoint.TrimEnd('/') + '/latest'

function Get-Metadata($path) {
  try {
    $token = Invoke-RestMethod "$latest/api/token" -Method Put -TimeoutSec 5 -Headers @{ 'X-aws-ec2-metadata-token-ttl-seconds' = '60' }
    Invoke-RestMethod "$latest/meta-data/$path" -TimeoutSec 5 -Headers @{ 'X-aws-ec2-metadata-token' = "$token" }
  } catch { 'unknown' }
}

function Complete-Hook {
  try {
    $null = Complete-ASLifecycleAction -Region ${quote(bootstrap.plan.region)} -AutoScalingGroupName ${quote(bootstrap.autoScalingGroupName)} -LifecycleHookName ${quote(LIFECYCLE_HOOK)} -InstanceId (Get-Metadata instance-id) -LifecycleActionResult CONTINUE -ErrorAction Stop
    $true
  } catch {
    Write-Host "Could not complete the lifecycle hook: $_"
    $false
  }
}
${pulls ? pullImages(images) : ''}
$tries = 0
while (($state = Get-Metadata autoscaling/target-lifecycle-state) -ne 'InService') {
  if ($state -in 'Warmed:Stopped', 'Warmed:Running', 'Warmed:Hibernated') {
    if (-not (Test-Path prepared)) {
      ${pulls ? 'Save-Images\n      ' : ''}Set-Content prepared ''
    } elseif (-not (Test-Path pooled) -and $tries++ -lt 60 -and (Complete-Hook)) {
      Set-Content pooled ''
    }
  }
  Start-Sleep 2
}

${joinCommand(bootstrap)}
Set-Content (Join-Path $PSScriptRoot joined) ''
foreach ($try in 1..5) {
  if (Complete-Hook) { break }
  Start-Sleep 3
}`;
}

// containerd is stopped again because the bootstrap script configures it before it starts it.
function pullImages(images: readonly string[]): string {
  return `
function Save-Image($image) {
  try {
    $login = @()
    if ($image -match ${quote(ecrPattern(images))}) {
      $login = '--user', ('AWS:' + (Get-ECRLoginCommand -Region $Matches[2] -ErrorAction Stop).Password)
    }
    $null = & "$env:ProgramFiles\\containerd\\ctr.exe" --namespace k8s.io images pull @login $image
    $LASTEXITCODE -eq 0
  } catch { $false }
}

function Save-Images {
  Start-Service containerd
  foreach ($image in ${images.map((image) => quote(qualifiedImage(image))).join(', ')}) {
    if ((Get-Metadata autoscaling/target-lifecycle-state) -eq 'InService') { break }
    if (-not ((Save-Image $image) -or (Save-Image $image))) { Write-Host "Could not pull $image" }
  }
  Stop-Service containerd -Force
}
`;
}
