// The suites with real processes share the simulation's `BrokenPromise` and `allRecords()`.
@_exported import PowerLossSimulation
