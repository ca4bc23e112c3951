@_exported import SecureStorage
