import DiskSimulator
import Foundation
import Primitives
import SecureStorage

/// Each repair starts from a store whose state is known exactly, since a rebuild takes any file that it finds.
extension Machine {
  func repair(_ plan: RepairPlan) throws {
    promises.unfinishedRepair = plan
    promises.hasAnchor = false
    try Promises.repair(plan, on: disk.startProcess(), options)
    promises.unfinishedRepair = nil
  }

  func rebuild(after damage: Workload.Damage) throws {
    try preparing {
      try closeEverywhere()
      switch damage {
      case .nothing: break
      case .powerLoss: try losePowerWithCommitsInTheJournal()
      case .lostManifest: try replaceFiles(["store.json": nil])
      case .lostHead:
        try replaceFiles(["catalog/head": nil])
        // A closed journal may hold the last entries, and it opens only with the head.
        promises.auditCounts = [:]
      case .lostPage:
        var pages: [String] = []
        // In the order of their making, which unlike their names follows the seed.
        try directory("catalog").forEachName { if $0.hasSuffix(".page") { pages.append($0) } }
        if let page = pages.randomElement(using: &random) { try replaceFiles(["catalog/\(page)": nil]) }
      }
    }
    try repair(RepairPlan(rebuildsCatalog: true))
    promises.auditCounts[.storeRepaired, default: 0] += 1
  }

  func drop() throws {
    let key: String? = try preparing {
      try closeEverywhere()
      guard let key = presentKey(of: .nobody), let name = try handle(0).store.info(forKey: key)?.file else {
        return nil
      }
      try closeEverywhere()
      var content = storeFiles[name, default: []]
      content[100] ^= 1
      try replaceFiles([name: content])
      promises.kept.insert(content.firstBlockStart)
      promises.contents = Set(promises.contents.map { $0.filter { $0.key != key } })
      return key
    }
    if let key { try repair(RepairPlan(drops: [key])) }
  }

  func acceptRollback() throws {
    try preparing {
      try closeEverywhere()
      let (older, olderContents) = (storeFiles, promises.contents)
      try save(2, of: .nobody, in: handle(0))
      try closeEverywhere()
      promises.kept.formUnion(storeFiles.filter { older[$0.key] == nil }.values.map(\.firstBlockStart))
      try replaceFiles(older)
      promises.contents = olderContents
    }
    // It counts from the start: the store must stay refused until the log tells of the rollback.
    promises.auditCounts[.storeRepaired, default: 0] += 1
    try repair(RepairPlan(acceptsRollback: true))
  }

  /// Leaves the store recovered and closed, with live files only.
  private func closeEverywhere() throws {
    for number in handles.keys.sorted() { try handles.removeValue(forKey: number)?.store.close() }
    _ = try handle(0)
    try handles.removeValue(forKey: 0)?.store.close()
  }

  private func losePowerWithCommitsInTheJournal() throws {
    let head = storeFiles["catalog/head"]
    try save(1, of: .ben, in: handle(0))
    try delete(of: .nobody, in: handle(0))
    // After a checkpoint, nothing would tell a rebuild that the deleted record's file is dead.
    guard storeFiles["catalog/head"] == head else { return try closeEverywhere() }
    start(from: disk.state.afterPowerLoss(using: &random))
  }

  /// Durably, by path within the store. Nil removes the file.
  private func replaceFiles(_ files: [String: Bytes?]) throws {
    for (path, content) in files.sorted(by: { $0.key < $1.key }) {
      let directory = try directory(path.hasPrefix("catalog/") ? "catalog" : "")
      try directory.remove(path.lastPathPart)
      if let content { try directory.create(path.lastPathPart, holding: content) }
    }
    disk.syncEverything()
  }

  private func directory(_ name: String) throws -> Directory {
    try Directory("\(Promises.storePath)/\(name)", on: disk.startProcess())
  }
}
