import Primitives

/// Shows every process that some work is still going on. It ends when it is released, or its process dies.
package final class Claim: Sendable {
  package let number: UInt32
  private let locks: LockFile

  init(in locks: LockFile) throws {
    self.locks = locks
    number = try locks.addClaim()
  }

  deinit { locks.removeClaim(number) }
}
