export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #fff; --panel: #f5f7fa; --rule: #dce1e8; --ink: #1b2330; --faint: #5b6676;
  --good: #15733c; --warning: #8f5b00; --bad: #c0262d; --info: #2a62c9;
  --expected: #1f56b8; --worst: #74a7f2; --free: #dde5f1; --stock: #c97a12; --public: #2f9e8f; --control: #8d5fd3;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #11151c; --panel: #1a202a; --rule: #2f3846; --ink: #e4e9f0; --faint: #9aa6b6;
    --good: #5bcf8a; --warning: #e8b54d; --bad: #ff8080; --info: #82b1ff;
    --expected: #a9cbff; --worst: #3d74cc; --free: #2b3545; --stock: #e8a347; --public: #45bfae; --control: #b08cf0;
  }
}
* { box-sizing: border-box; print-color-adjust: exact; }
body { margin: 0; background: var(--page); color: var(--ink); font: 15px/1.5 Inter, system-ui, sans-serif; }
main { max-width: 1040px; margin: auto; padding: 28px 24px 56px; }
header { display: flex; flex-wrap: wrap; gap: 0 16px; align-items: baseline; }
h1 { margin: 0; font-size: 28px; overflow-wrap: anywhere; }
h2 { margin: 30px 0 10px; font-size: 17px; }
header p { margin: 0; color: var(--faint); }
code { font: 13px/1.5 ui-monospace, Menlo, Consolas, monospace; }
.good { --tone: var(--good); } .warning { --tone: var(--warning); } .bad { --tone: var(--bad); }
.info { --tone: var(--info); }
.note { margin: 8px 0 0; white-space: pre-line; color: var(--faint); font-size: 13px; overflow-wrap: anywhere; }
.verdict, .finding { border-left: 4px solid var(--tone); border-radius: 6px; background: var(--panel); }
.verdict { margin: 16px 0 0; padding: 12px 16px; }
.verdict strong { margin-right: 10px; color: var(--tone); font-size: 19px; }
.finding { margin: 8px 0; padding: 10px 16px; overflow-wrap: anywhere; break-inside: avoid; }
.finding h3 { margin: 0; font-size: 15px; }
.finding p { margin: 4px 0 0; font-size: 14px; white-space: pre-wrap; }
.finding code { margin-left: 6px; color: var(--faint); }
.badge { margin-right: 4px; color: var(--tone); font-size: 12px; letter-spacing: 0.04em; text-transform: uppercase; }

.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: 14px; }
th, td { padding: 6px 10px; border-bottom: 1px solid var(--rule); text-align: left; }
th:empty { padding: 0; }
th { color: var(--faint); font-size: 13px; font-weight: 500; }
td { color: var(--tone, inherit); }
.right { text-align: right; font-variant-numeric: tabular-nums; }

.block { display: grid; grid-template-columns: 148px 1fr; align-items: center; margin: 6px 0; }
.track { position: relative; height: 70px; border: 1px solid var(--rule); border-radius: 6px; overflow: hidden; }
.subnet { position: absolute; inset-block: 0; min-width: 3px; background: var(--panel); overflow: hidden; }
.subnet { box-shadow: 1px 0 var(--page), -1px 0 var(--page); }
.subnet span { display: block; padding: 7px 10px; color: var(--faint); font-size: 12px; white-space: nowrap; }
.subnet span { overflow: hidden; text-overflow: ellipsis; }
.subnet b, .subnet em { color: var(--ink); font-style: normal; }
.subnet.over { --worst: var(--bad); --expected: color-mix(in srgb, var(--bad) 65%, var(--ink)); }
.subnet.over em { color: var(--bad); font-weight: 700; }
.fill { position: absolute; inset: auto 0 0; height: 20px; }
.fill div { position: absolute; inset-block: 0; }
.expected { background: var(--expected); --line: var(--expected); }
.worst { background: var(--worst); --line: var(--worst); }
.stock { background: var(--stock); --line: var(--stock); }
.usable { background: var(--bad); stroke: var(--bad); stroke-width: 1.5; }
.overrun { background: var(--bad); }
.free { background: var(--free); } .public { background: var(--public); } .control-plane { background: var(--control); }
.unassigned { background: repeating-linear-gradient(135deg, var(--rule) 0 1px, transparent 1px 6px); }
.legend { display: flex; flex-wrap: wrap; gap: 2px 18px; margin: 6px 0 0; padding: 0; list-style: none; }
.legend { color: var(--faint); font-size: 13px; }
.legend i { display: inline-block; width: 12px; height: 12px; margin-right: 6px; border-radius: 2px; vertical-align: -1px; }
.legend .unassigned { border: 1px solid var(--rule); }
.legend .line { width: 16px; height: 3px; vertical-align: 3px; }

.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(280px, 1fr)); gap: 12px; }
figure { margin: 0; padding: 10px 12px 6px; border-radius: 8px; background: var(--panel); break-inside: avoid; }
figcaption { display: flex; flex-wrap: wrap; justify-content: space-between; font-size: 13px; }
figcaption span { color: var(--faint); }
svg { display: block; width: 100%; } svg text { fill: var(--faint); font-size: 11px; }
.grid { stroke: var(--rule); }
.series path { stroke: var(--line); stroke-width: 2.5; } .series circle { fill: var(--line); }
.series .beyond { stroke-width: 1.5; stroke-dasharray: 3 4; }
@media (max-width: 640px) { main { padding: 16px 12px; } .block { display: block; } .subnet span { padding: 7px 4px; font-size: 10px; } }
`;
