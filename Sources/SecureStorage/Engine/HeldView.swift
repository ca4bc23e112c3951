/// A view whose files stay on disk for as long as this object lives.
package final class HeldView: Sendable {
  package let engine: Engine
  package let view: View

  package init(_ engine: Engine) throws {
    // The lock comes first: whatever dies after this look at the store is then held.
    try engine.locks.beginSnapshot()
    do { view = try engine.currentView() } catch {
      engine.locks.endSnapshot()
      throw error
    }
    self.engine = engine
  }

  deinit { engine.locks.endSnapshot() }
}
