import DiskSimulator
import Foundation
import Primitives
import SecureStorage

extension Machine {
  func rotate(_ handle: Handle) throws {
    let before = storeFiles
    try changingKeyFile {
      let rotation = try handle.store.rotate()
      promises.generation = rotation.keyGeneration
      if !rotation.wasResumed { promiseGone(before) }
    }
  }

  func changeSlots(of handle: Handle) throws {
    try changingKeyFile {
      if try handle.store.slots().count == 1 {
        try handle.store.addSlot(.passphrase(Secret("a passphrase"), cost: .cheapest))
      } else {
        try handle.store.removeSlot("passphrase")
      }
    }
  }

  func forgetKeys(of handle: Handle) throws {
    do { try changingKeyFile { try handle.store.forgetRetiredKeys() } } catch  where error.has(.keyInUse) {}
  }

  func destroy() throws {
    promises = Promises(existence: .beingDestroyed)
    try SecureStore.destroy(
      at: Promises.storeURL, keyFile: Promises.keyURL,
      options: Promises.options(options, on: disk.startProcess()))
    promises.existence = .destroyed
  }

  private func changingKeyFile(_ change: () throws -> Void) throws {
    let before = disk.state.cache.files(below: Promises.keysPath)[Promises.keyName]
    let promised = promises.keyFile
    promises.keyFile = nil
    try change()
    let after = disk.state.cache.files(below: Promises.keysPath)[Promises.keyName]
    promises.keyFile = after == before ? promised : after
  }
}
