import DiskSimulator
import Foundation
import Primitives
import SecureStorage

extension Machine {
  /// A backup that claims to be complete must restore to what the store held.
  func backUp(_ handle: Handle) throws {
    let file = Locked(Data())
    let summary = try handle.store.backup(
      to: .handler { piece in file.withLock { $0 += piece } }, for: .recipients([Promises.backupRecipient]))
    promises.auditCounts[.backupStarted, default: 0] += 1
    guard summary.omitted.isEmpty else {
      return try BrokenPromise.unless(
        workload.steps[stepIndex].fault != nil, "Without a fault, the backup omits \(summary.omitted).")
    }
    lastBackup = Promises(
      backup: file.withLock { $0 }, contents: promises.contents, lastRevision: promises.lastRevision,
      auditCounts: promises.auditCounts)
  }

  func restore(by process: Int) throws {
    if lastBackup == nil { try preparing { try backUp(handle(process)) } }
    guard let lastBackup else { return }
    start(from: DiskState())
    promises = lastBackup
    _ = try handle(process)
  }
}
