import Primitives

extension StoreError {
  /// Runs a step that follows a change, so that its failure does not read as if nothing had changed.
  static func after<Result>(_ change: String, _ step: () throws -> Result) throws -> Result {
    do { return try step() } catch let error as StoreError {
      throw error.preceded(by: "\(change), but a later step failed.")
    }
  }
}
