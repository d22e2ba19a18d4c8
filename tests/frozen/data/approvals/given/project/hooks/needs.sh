#!/bin/bash
echo "$COLOUR"
