mod commands;
mod environment;
mod terragrunt;
