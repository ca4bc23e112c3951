import DiskSimulator
import Foundation
import Primitives
import SecureStorage

/// Each action loosens the promises before it calls the store, and tightens them once the call has returned.
extension Machine {
  func perform(_ step: Workload.Step) throws {
    switch step.action {
    case .open: _ = try handle(step.process)
    case .close: try handles.removeValue(forKey: step.process)?.store.close()
    case .kill: handles[step.process]?.process.kill()
    case .losePower: break
    case .save(let count, let owner): try save(count, of: owner, in: handle(step.process))
    case .burst: try burst(step)
    case .failWriteBack: disk.failWriteBack()
    case .upgradeFormat: try upgradeFormat(in: handle(step.process))
    case .delete(let owner): try delete(of: owner, in: handle(step.process))
    case .erase(let owner): try eraseRecord(of: owner, in: handle(step.process))
    case .eraseOwner(let owner): try erase(owner, in: handle(step.process))
    case .saveFile(let isLarge): try saveFile(isLarge: isLarge, in: handle(step.process))
    case .deleteFile: try deleteFile(in: handle(step.process))
    case .eraseFile: try eraseFile(in: handle(step.process))
    case .keepHistory(let prefix): try keepHistory(under: prefix, in: handle(step.process))
    case .changeIndex: try changeIndex(in: handle(step.process))
    case .log: try log(in: handle(step.process))
    case .rotate: try rotate(handle(step.process))
    case .changeSlots: try changeSlots(of: handle(step.process))
    case .forgetKeys: try forgetKeys(of: handle(step.process))
    case .destroy: try destroy()
    case .backUp: try backUp(handle(step.process))
    case .restore: try restore(by: step.process)
    case .rebuild(let damage): try rebuild(after: damage)
    case .drop: try drop()
    case .acceptRollback: try acceptRollback()
    }
  }

  /// A fault is for the step's own process, so with one the other process stays out.
  private func burst(_ step: Workload.Step) throws {
    let isShared = step.fault == nil && random.chance(0.4)
    for _ in 0..<8 {
      try save(1, of: .nobody, in: handle(isShared && random.chance(0.3) ? 1 - step.process : step.process))
    }
    // An erasure would poll for the other process's thread, which a simulated disk does not run meanwhile.
    if !isShared, random.chance(0.3) { try eraseRecord(of: .nobody, in: handle(step.process)) }
  }

  private func upgradeFormat(in handle: Handle) throws {
    try handle.store.opened().database.write { try $0.requireFormat2() }
  }

  /// The process's open store. As a user would, it first repeats whatever was interrupted.
  func handle(_ number: Int) throws -> Handle {
    if let handle = handles[number] { return handle }
    if let plan = promises.unfinishedRepair { try repair(plan) }
    let process = disk.startProcess()
    let handle = Handle(process: process, store: try promises.openOrMake(on: process, options))
    handles[number] = handle
    if try handle.store.status().hasRollbackProtection, workload.steps[stepIndex].fault == nil {
      promises.hasAnchor = true
    }
    // Beside another handle, a reader may rightly be behind a frame whose writer died.
    if handles.count == 1 { try observe(handle) }
    promises.existence = .present
    return handle
  }

  /// What a reader has seen must not be taken back, so reading settles a commit of unknown outcome.
  func observe(_ handle: Handle) throws {
    let found = try handle.store.contents()
    try promises.require(found)
    if !hasWarnings { promises.contents = [found] }
  }

  /// Makes a call that commits `change`. Only a failed fsync or a kill may leave the outcome unknown. Any other
  /// failure means that nothing changed, unless it says otherwise.
  func commit(
    in handle: Handle, keepsVersions: Bool = true, _ change: (inout Contents) -> Void,
    by call: () throws -> Void
  ) throws {
    let before = promises.contents
    let after = Set(
      before.map { old in
        var contents = old
        change(&contents)
        if keepsVersions { contents.keepVersions(since: old) }
        return contents
      })
    promises.contents = before.union(after)
    do { try call() } catch {
      if error.saysCommitted {
        promises.contents = after
      } else if !error.has(.syncFailed) && !handle.process.isDead {
        promises.contents = before
      }
      throw error
    }
    promises.contents = after
  }

  var storeFiles: [String: Bytes] { disk.state.cache.filesInUse }

  /// Promises that these files' blocks, and the frames of the journal among them, never come back.
  func promiseGone(_ files: [String: Bytes]) {
    for (name, content) in files {
      // The journal's header is no secret, and may be written again as it was.
      promises.gone.formUnion(
        (name == "catalog/journal" ? Bytes(content.dropFirst(4096)) : content).blockStarts)
    }
  }
}

extension Error {
  var saysCommitted: Bool { StoreError(self).message.contains("is committed") }
}
