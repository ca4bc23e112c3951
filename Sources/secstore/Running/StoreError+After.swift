import Primitives

extension StoreError {
  /// Runs a step that follows a change, so that its failure does not read as if nothing had changed.
  static func after<Result>(_ change: String, _ step: () throws -> Result) throws -> Result {
    do { return try step() } catch let error as StoreError {
      let failure = error.preceded(by: "\(change), but a later step failed.")
      throw error.code == .cancelled ? failure.advising("What was done need not be repeated.") : failure
    }
  }
}
