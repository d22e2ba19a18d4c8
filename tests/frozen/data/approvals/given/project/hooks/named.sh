#!/bin/bash
name=$(echo etal | rev)
bash "parts/$name.sh"
