// Loaded into a measured program. On SIGURG it prints what the process holds.
const { readdirSync } = require('node:fs');
const { monitorEventLoopDelay } = require('node:perf_hooks');
const { getHeapCodeStatistics, getHeapStatistics } = require('node:v8');

// Its timer costs CPU time, so only a measure that asks has it.
const delays = monitorEventLoopDelay({ resolution: 1 });
if (process.env.BENCH_STALLS) delays.enable();

process.on('SIGURG', () => {
  const [rss, { user, system }] = [process.memoryUsage.rss(), process.cpuUsage()];
  const held = getHeapStatistics().total_physical_size;
  globalThis.gc();
  const { code_and_metadata_size: machine, bytecode_and_metadata_size: bytecode } = getHeapCodeStatistics();
  const resources = process.getActiveResourcesInfo();
  const after = process.cpuUsage();
  const vitals = {
    rss: rss / 1e6,
    held: held / 1e6,
    code: (machine + bytecode) / 1e6,
    data: (process.memoryUsage().heapUsed - machine - bytecode) / 1e6,
    cpu: (user + system) / 1000,
    cpuAfter: (after.user + after.system) / 1000,
    stall: delays.max / 1e6,
    descriptors: readdirSync('/dev/fd').length,
    timers: resources.filter((kind) => kind === 'Timeout').length,
    children: resources.filter((kind) => kind === 'ProcessWrap').length,
  };
  delays.reset();
  process.stderr.write(`vitals ${JSON.stringify(vitals)}\n`);
});
