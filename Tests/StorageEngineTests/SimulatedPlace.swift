import DiskSimulator
import Primitives
import StorageEngine

/// An `EnginePlace` on a simulated disk, where even a few files are fsynced in bulk.
struct SimulatedPlace {
  let disk = SimulatedDisk()
  private var place: EnginePlace
  private let warned = Locked<[String]>([])

  init() throws {
    place = try EnginePlace()
    place.configuration.tuning.fsyncOneByOneLimit = 2
    place.configuration.onWarning = { [warned] warning in warned.withLock { $0.append(warning.code.name) } }
  }

  var storePath: String { place.configuration.storePath }
  /// The names of their codes.
  var warnings: [String] { warned.withLock { $0 } }

  /// In a process of its own.
  func open() throws -> Database { try place(on: disk).open() }

  /// The place as a power cut now would leave it, with all lost that was not fsynced.
  func afterPowerLoss() -> EnginePlace { place(on: SimulatedDisk(disk.state.afterLosingEverythingUnsynced)) }

  private func place(on disk: SimulatedDisk) -> EnginePlace {
    var place = place
    place.configuration.fileSystem = disk.startProcess()
    return place
  }
}
